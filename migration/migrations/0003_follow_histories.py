import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def follow_imported_histories(apps: Apps, schema_editor: object) -> None:
    followed = apps.get_model("migration", "FollowedHistory")
    plans = apps.get_model("migration", "Plan").objects.filter(method="git", status="applied")
    sizes = dict(plans.order_by("applied_at").values_list("project", "details__summary__commits"))
    followed.objects.bulk_create(
        followed(project_id=project, commits=commits or 0) for project, commits in sizes.items()
    )


class Migration(migrations.Migration):
    dependencies = [("migration", "0002_follow_a_branch"), ("projects", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="FollowedHistory",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("branch", models.CharField(blank=True)),
                ("commits", models.IntegerField(default=0)),
                ("refs", models.CharField(blank=True)),
                ("refs_by_checkout", models.JSONField(blank=True, default=dict)),
                ("is_rewritten", models.BooleanField(default=False)),
            ],
        ),
        migrations.RunPython(follow_imported_histories, migrations.RunPython.noop),
    ]
