from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0011_passage_model"),
        ("projects", "0002_other_remotes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(
                    ("is_newest", True), ("is_withheld", False), ("retired_at", None)
                ),
                fields=["namespace", "kind", "migration_source"],
                name="record_listed",
            ),
        ),
    ]
