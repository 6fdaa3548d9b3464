import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_mark_earlier_changes"),
    ]

    operations = [
        migrations.AddField(
            model_name="passage",
            name="is_measured",
            field=models.BooleanField(
                db_default=False, help_text="The embedder was found to read it to its end."
            ),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="phrases",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(), blank=True, default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="source",
            field=models.CharField(
                blank=True, help_text="A hash of the source that gave the record."
            ),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="word_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("is_measured", False)),
                fields=["namespace"],
                name="passage_unmeasured",
            ),
        ),
    ]
