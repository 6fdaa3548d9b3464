"""Whether an earlier export or backup is of this store, and so may be replaced."""

from uuid import UUID

from backup.export.tables import FORGETTING
from memory.models import Record
from migration.conversations.importer import UNDOING
from migration.models import PlanItem
from prism_core.models import AuditEvent
from prism_host.protocol.exports import Holdings
from projects.models import Project

# Its audit event names the records and projects that the restore dropped.
RESTORING = "backup.restore"


def is_ours(held: Holdings) -> bool:
    """Whether all that it holds is here, or was removed from here on purpose."""
    ids = {*held.records, *held.projects.values()}
    if not ids:
        return True
    ours = (_targets_of(FORGETTING) | _targets_of(UNDOING)) & ids
    # The records of an import that was undone had the ids of its items.
    for rows in (Project.objects, Record.objects, PlanItem.objects):
        ours.update(rows.filter(id__any=ids - ours).values_list("id", flat=True))
    # A rebuild joins projects that have one PID and two ids.
    pids = Project.objects.values_list("pid", flat=True)
    joined = {held.projects[pid] for pid in pids if pid in held.projects}
    return bool(ours) and ids <= ours | joined | _targets_of(RESTORING)


def _targets_of(action: str) -> set[UUID]:
    events = AuditEvent.objects.filter(action=action).values_list("targets", flat=True)
    return {each for targets in events for each in targets}
