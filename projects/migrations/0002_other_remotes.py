import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial")]

    operations = [
        migrations.RemoveField(model_name="project", name="remote_key"),
        migrations.AddField(
            model_name="project",
            name="other_remotes",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(), blank=True, default=list, editable=False, size=None
            ),
        ),
    ]
