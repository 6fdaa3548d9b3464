import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trigraph", "0002_rename_stamp"),
    ]

    operations = [
        migrations.AlterField(
            model_name="assertion",
            name="entity",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assertions",
                to="trigraph.entity",
            ),
        ),
        migrations.AlterField(
            model_name="state",
            name="entity",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="states",
                to="trigraph.entity",
            ),
        ),
        migrations.AddIndex(
            model_name="assertion",
            index=models.Index(fields=["entity", "valid_from"], name="assertion_in_order"),
        ),
        migrations.AddIndex(
            model_name="state",
            index=models.Index(fields=["entity", "valid_from"], name="state_in_order"),
        ),
    ]
