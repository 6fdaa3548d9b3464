from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0010_erased_records"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["model"], name="passage_model"),
        ),
    ]
