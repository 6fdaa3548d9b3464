"""Decides what of an export may join the live data, before anything is stored."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from backup.export.reading import Incoming, ParsedExport
from backup.export.tables import BY_MODEL, ENTITIES, FORGETTING, PROJECTS, RECORDS, Table
from memory.models import Record, Tombstone
from memory.tombstones import Forgotten, by_namespace
from migration.models import Imported, PlanItem
from prism_core.models import AuditEvent
from projects.models import Project
from trigraph.models import Assertion, Merge, derived_id
from trigraph.props import NAME
from trigraph.selectors import project_entity_id

# All that changes in a record when another takes its place.
SUCCESSION = ("is_newest", "superseded_by_id", "superseded_at", "status_before")


@dataclass
class MergePlan:
    parsed: ParsedExport
    conflicts: list[str] = field(default_factory=list)
    # Live records that the export knows to have been revised or superseded, as it has them.
    advanced: list[Record] = field(default_factory=list)
    # The ids of rows that stay out without a word, and with them all that came of them.
    forgotten: set[UUID] = field(default_factory=set)

    def conflict(self, incoming: Incoming, reason: str) -> None:
        self.conflicts.append(f"{incoming.place}: {reason}")

    def keep(self, table: Table, wanted: Callable[[Incoming], bool]) -> None:
        self.parsed.rows[table] = list(filter(wanted, self.parsed.rows[table]))

    def leave_out_project(self, pid: str) -> None:
        for table in self.parsed.rows:
            self.keep(table, lambda each: f"/{pid}/" not in each.path)


def plan_merge(parsed: ParsedExport) -> MergePlan:
    """Leaves in `parsed` only the rows that are new. Hold the locks of its namespaces."""
    plan = MergePlan(parsed)
    _match_projects(plan)
    _leave_out_forgotten(plan)
    disputed = _compare_with_stored(plan)
    _keep_revisions_in_line(plan)
    _keep_entities_in_step(plan, disputed)
    _refuse_circular_merges(plan)
    return plan


def _match_projects(plan: MergePlan) -> None:
    """One repository, registered on two machines, has one PID and name but two ids."""
    rows = plan.parsed.rows
    live = Project.objects.in_bulk([each.row.pid for each in rows[PROJECTS]], field_name="pid")
    new_ids: dict[UUID, UUID] = {}
    for incoming in list(rows[PROJECTS]):
        project, twin = incoming.row, live.get(incoming.row.pid)
        if twin is None or twin.id == project.id:
            continue
        rows[PROJECTS].remove(incoming)
        if twin.name != project.name:
            reason = f"{twin.pid} is another project here, so nothing of this one was loaded."
            plan.conflict(incoming, reason)
            plan.leave_out_project(twin.pid)
            continue
        plan.conflict(incoming, f"{twin.pid} was made apart here too. Its records were added.")
        new_ids[project.id] = twin.id
        new_ids |= {
            each.row.id: derived_id(twin.id, f"{each.row.type_name} {each.row.key}")
            for each in rows[ENTITIES]
            if each.row.project_id == project.id and not each.row.record_id
        }
    for table, listed in rows.items() if new_ids else ():
        for incoming in listed:
            for name in table.attributes:
                if isinstance(old := getattr(incoming.row, name), UUID):
                    setattr(incoming.row, name, new_ids.get(old, old))


def _leave_out_forgotten(plan: MergePlan) -> None:
    rows = plan.parsed.rows
    here = {
        each for event in AuditEvent.objects.filter(action=FORGETTING) for each in event.targets
    }
    there = {each for event in rows[BY_MODEL[AuditEvent]] for each in event.row.targets}
    # A record that stands beside its own tombstone was written again on purpose.
    known_there = {(each.row.namespace, each.row.digest) for each in rows[BY_MODEL[Tombstone]]}
    known_here = {(each.namespace, each.digest): each for each in Tombstone.objects.all()}
    forgotten = by_namespace(each for key, each in known_here.items() if key not in known_there)
    plan.keep(BY_MODEL[Tombstone], lambda t: (t.row.namespace, t.row.digest) not in known_here)
    records = [each.row for each in rows[RECORDS]]
    live = set(Record.objects.filter(id__any=[r.id for r in records]).values_list("id", flat=True))

    def is_forgotten(record: Record) -> bool:
        if record.id in here or record.id in there:
            return True
        return forgotten[record.namespace].covers_record(record)

    lines = {r.first_revision_id for r in records if r.id not in live and is_forgotten(r)}
    plan.forgotten = {r.id for r in records if r.first_revision_id in lines} - live
    if plan.forgotten:
        plan.parsed.warnings.append(f"Left out as forgotten: {len(lines)} record(s).")
        _leave_out_traces(plan, {r.source_key for r in records if r.id in plan.forgotten})
    _leave_out_quoting_items(plan, Forgotten(known_here.values()))
    for record in Record.objects.filter(id__any=there):
        plan.conflicts.append(
            f"{record.label} ({record.id}) was forgotten there, and stays here until you forget it."
        )


def _leave_out_traces(plan: MergePlan, source_keys: set[str]) -> None:
    """What came of forgotten records without referring to them."""
    for model in (Imported, PlanItem):
        plan.keep(BY_MODEL[model], lambda each: each.row.key not in source_keys)
    assertions = [each.row for each in plan.parsed.rows[BY_MODEL[Assertion]]]
    lost = [each for each in assertions if each.source_id in plan.forgotten]
    standing = [a for a in assertions if a.source_id not in plan.forgotten and not a.retracted_at]
    plan.forgotten |= {each.entity_id for each in lost} - {each.entity_id for each in standing}


def _leave_out_quoting_items(plan: MergePlan, forgotten: Forgotten) -> None:
    """The lines of an import that were unticked hold their words, and have no record."""
    plan.keep(
        BY_MODEL[PlanItem],
        lambda each: not forgotten.is_quoted_in(str(each.row.payload.get("text", ""))),
    )


def _compare_with_stored(plan: MergePlan) -> dict[UUID, list[str]]:
    """Returns the fields in which rows differ from their live twins, by id."""
    disputed = {}
    for table, rows in plan.parsed.rows.items():
        if "id" not in table.fields:
            continue
        twins = table.stored.filter(id__any=[each.row.id for each in rows])
        stored = {row["id"]: row for row in twins.values(*table.attributes)}
        for incoming in rows:
            twin = stored.get(incoming.row.id, {})
            differing = [name for name in twin if getattr(incoming.row, name) != twin[name]]
            if not differing:
                continue
            if table is RECORDS and _is_ahead(incoming.row, twin, differing):
                plan.advanced.append(incoming.row)
            else:
                disputed[incoming.row.id] = differing
                plan.conflict(
                    incoming,
                    f"{incoming.row.id} differs from the one here in {', '.join(differing)}. "
                    "The one here was kept.",
                )
        plan.parsed.rows[table] = [each for each in rows if each.row.id not in stored]
    return disputed


def _is_ahead(record: Record, twin: dict[str, Any], differing: list[str]) -> bool:
    allowed = {*SUCCESSION, "status"} if record.status == "superseded" else set(SUCCESSION)
    has_successor = record.superseded_by_id is not None
    return has_successor and twin["superseded_at"] is None and allowed.issuperset(differing)


def _keep_revisions_in_line(plan: MergePlan) -> None:
    """A new revision of a live record must follow straight on from its newest."""
    lines = defaultdict(list)
    for incoming in plan.parsed.rows[RECORDS]:
        lines[incoming.row.first_revision_id].append(incoming)
    newest = Record.objects.filter(first_revision_id__any=lines.keys(), is_newest=True)
    handed_over = {each.id for each in plan.advanced if not each.is_newest}
    forked = set()
    for line, newest_id in newest.values_list("first_revision_id", "id"):
        if newest_id not in handed_over:
            forked.add(line)
            for incoming in lines[line]:
                plan.conflict(incoming, "it was changed here too, so this revision stays out.")
    plan.keep(RECORDS, lambda each: each.row.first_revision_id not in forked)


def _keep_entities_in_step(plan: MergePlan, disputed: dict[UUID, list[str]]) -> None:
    """The entity of a record or project that was kept as it is here must not say otherwise."""
    entity_of = dict(ENTITIES.stored.exclude(record_id=None).values_list("record_id", "id"))
    contested = {
        project_entity_id(project.id, project.pid): NAME
        for project in Project.objects.filter(id__any=disputed.keys())
        if "name" in disputed[project.id]
    } | {
        entity_of.get(record.first_revision_id): "status"
        for record in Record.objects.filter(id__any=disputed.keys()).defer("text")
        if "status" in disputed[record.id]
    }
    entity_ids = set(entity_of.values())

    def agrees(incoming: Incoming) -> bool:
        assertion = incoming.row
        if assertion.source_id in disputed and assertion.entity_id in entity_ids:
            return False
        if (prop := contested.get(assertion.entity_id)) in assertion.props:
            plan.conflict(incoming, f"this fact stays out, as the {prop} here was kept.")
            return False
        return True

    plan.keep(BY_MODEL[Assertion], agrees)


def _refuse_circular_merges(plan: MergePlan) -> None:
    leads_to = dict(Merge.objects.filter(undone_at=None).values_list("merged", "kept"))

    def is_sound(incoming: Incoming) -> bool:
        merge, end = incoming.row, incoming.row.kept_id
        if merge.undone_at:
            return True
        while end != merge.merged_id and end in leads_to:
            end = leads_to[end]
        if end == merge.merged_id or merge.merged_id in leads_to:
            plan.conflict(incoming, "these entities were merged otherwise here.")
            return False
        leads_to[merge.merged_id] = merge.kept_id
        return True

    plan.keep(BY_MODEL[Merge], is_sound)
