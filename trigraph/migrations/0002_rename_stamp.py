from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("trigraph", "0001_initial")]

    # The table keeps its name, so only the state changes.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Stamp", "trigraph_stamp"),
                migrations.RenameModel("Stamp", "GraphVersion"),
            ]
        )
    ]
