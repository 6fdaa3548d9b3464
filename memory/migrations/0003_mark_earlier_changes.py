"""Notes what format 1 knew of earlier changes. `backup.first_format` does the rest."""

from django.db import migrations

MARK_SUPERSEDED = """
    UPDATE memory_record SET status_before = '?'
    WHERE is_newest AND superseded_by_id IS NOT NULL
        AND id NOT IN (SELECT record_id FROM memory_document)
"""

# So that a write which is still in a spool does not undo them. The audit log names no field.
DATE_UPDATES_OF_TODOS = """
    INSERT INTO memory_edit
        (id, record_id, field, before, after, created_at, author, persona, machine, branch, commit)
    SELECT DISTINCT ON (todo.id, setting.field)
        md5(todo.id || setting.field)::uuid, todo.first_revision_id,
        setting.field, setting.value, setting.value,
        event.created_at, event.author, event.persona, event.machine, event.branch, event.commit
    FROM prism_core_auditevent event
    JOIN memory_record todo ON todo.id = event.targets[1]
    CROSS JOIN LATERAL (VALUES ('status', todo.status), ('priority', todo.priority))
        AS setting (field, value)
    WHERE event.action IN ('record.update', 'record.revise') AND todo.kind = 'todo'
        AND todo.is_newest AND setting.value NOT IN ('open', 'normal')
    ORDER BY todo.id, setting.field, event.created_at DESC
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_supersessions_and_edits"), ("prism_core", "0001_initial")]

    operations = [
        migrations.RunSQL(MARK_SUPERSEDED, migrations.RunSQL.noop),
        migrations.RunSQL(DATE_UPDATES_OF_TODOS, migrations.RunSQL.noop),
    ]
