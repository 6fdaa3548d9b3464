"""Exporting, and rebuilding with or without an export."""

import re
from collections.abc import Mapping, Sequence

from django.db import transaction

from backup import first_format, schema, stored_secrets
from backup.export import contents, writing
from backup.export.merge_conflicts import plan_merge
from backup.export.reading import Incoming, read
from backup.export.storing import store
from backup.export.tables import FORMAT, PROJECTS, RECORDS, TABLES
from memory.index import rebuilding, writer
from memory.models import Record
from memory.namespaces import INBOX, Namespace
from memory.services import supersession
from prism_core import invariants, jobs
from prism_core.caller import Caller
from prism_core.database import execute, lock_until_commit
from prism_core.schemas import Result
from prism_core.services.audit import audit
from prism_host.local.polling import poll
from prism_host.protocol.exports import MANIFEST, Manifest
from projects.models import Project
from trigraph.services import extraction

_EXTRACTION_SECONDS = 30
_FIRST_FORMAT = re.compile(rb"^prism_format: 1\s", re.MULTILINE)


class Rebuilt(Result):
    # If there are any of these, nothing was loaded.
    malformed: list[str] = []
    added: dict[str, int] = {}
    indexed: int = 0
    conflicts: list[str] = []
    warnings: list[str] = []
    # After an export of an earlier release: how many places hold a secret in clear.
    clear_secrets: int = 0
    faults: list[invariants.Finding] = []


def files_of(rows: contents.Contents) -> dict[str, bytes]:
    files = writing.render(rows)
    return files | {MANIFEST: Manifest.of(files, FORMAT).as_bytes()}


def await_extraction() -> None:
    """Records that are yet to be read would add mentions and candidates a moment later."""
    projects = Project.objects.all()
    poll(
        lambda: not any(map(extraction.count_pending, projects)),
        every=0.1,
        for_seconds=_EXTRACTION_SECONDS,
    )


def rebuild_from(run: jobs.Run, files: Mapping[str, bytes]) -> Rebuilt:
    """Load an export, or merge it by id: all that may join, in one transaction."""
    run.report(0, 3, "Reading the files")
    parsed = read(files)
    if parsed.malformed:
        return Rebuilt(malformed=parsed.malformed)
    run.report(1, 3, "Loading")
    with transaction.atomic():
        lock_until_commit("rebuild")
        namespaces = {each.row.namespace for t in (PROJECTS, RECORDS) for each in parsed.rows[t]}
        for name in [INBOX.name, *sorted(namespaces)]:
            Namespace(name).lock()
        merge_plan = plan_merge(parsed)
        added = store(merge_plan)
        records = [each.row for each in parsed.rows[RECORDS]]
        warnings = parsed.warnings + writer.add_records(records)
        _upgrade_statuses(run.caller, parsed.rows[RECORDS], files)
        if added and stored_secrets.was_approved():
            stored_secrets.mask_all(run.caller)
        audit(run.caller, "export.load", [each.row for each in parsed.rows[PROJECTS]])
    execute(f"ANALYZE {schema.quoted([table.model._meta.db_table for table in TABLES])}")
    warnings += [
        f"{each.path} was edited by hand, and was taken as it stands."
        for each in parsed.rows[RECORDS]
        if each.is_edited and MANIFEST in files
    ]
    outcome = Rebuilt(
        added=added, indexed=len(records), conflicts=merge_plan.conflicts, warnings=warnings
    )
    if any(map(_FIRST_FORMAT.search, files.values())):
        outcome.clear_secrets = stored_secrets.count_clear()
    return _checked(run, outcome)


def _upgrade_statuses(
    caller: Caller, added: Sequence[Incoming], files: Mapping[str, bytes]
) -> None:
    old = [each.row.id for each in added if _FIRST_FORMAT.search(files[each.path])]
    first_format.mark_unexamined(Record.objects.filter(id__any=old))
    # A status may also have been edited by hand.
    first_format.upgrade_records(caller)
    for name in {each.row.namespace for each in added}:
        supersession.settle_namespace(caller, Namespace(name))


def rebuild_index(run: jobs.Run) -> Rebuilt:
    namespaces = sorted(Record.objects.order_by().values_list("namespace", flat=True).distinct())
    outcome = Rebuilt()
    for done, namespace in enumerate(namespaces):
        run.report(done, len(namespaces), "Indexing")
        outcome.indexed += rebuilding.rebuild(run, namespace)
    return _checked(run, outcome)


def _checked(run: jobs.Run, outcome: Rebuilt) -> Rebuilt:
    run.report(2, 3, "Checking the data")
    outcome.faults = invariants.faults()
    return outcome
