import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("migration", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="source",
            name="branch",
            field=models.CharField(
                blank=True, help_text="The one that is followed, or else the default."
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="waiting_plan",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="migration.plan",
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="commit",
            field=models.CharField(blank=True, help_text="Where that branch last stood."),
        ),
    ]
