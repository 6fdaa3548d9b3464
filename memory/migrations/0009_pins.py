import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import prism_core.models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0008_conversations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pin",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=prism_core.models.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("author", models.CharField()),
                ("persona", models.CharField(blank=True)),
                ("machine", models.CharField(blank=True)),
                ("branch", models.CharField(blank=True)),
                ("commit", models.CharField(blank=True)),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "-id"],
            },
        ),
    ]
