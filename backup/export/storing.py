"""Stores the rows of an export that may join, and derives what follows from them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db import DataError, IntegrityError, transaction
from django.db.models import Count, ForeignKey
from django.db.models.deletion import SET_NULL

from backup.export.merge_conflicts import SUCCESSION, MergePlan
from backup.export.reading import Incoming
from backup.export.tables import BY_MODEL, ENTITIES, PROJECTS, RECORDS, TABLES, Table
from memory.models import NumberSequence, Record
from memory.namespaces import Namespace
from memory.services.rows import assign_numbers
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from trigraph.models import Entity, Mention, Merge, Standing, Term
from trigraph.services import changes, extraction, merges, terms

_BATCH = 500
_MOST_NUMBERS_NAMED = 10


def store(plan: MergePlan) -> dict[str, int]:
    """Returns how many rows of each table were added. The caller indexes the records."""
    rows = plan.parsed.rows
    for table in TABLES:
        if table.model not in (Mention, NumberSequence):
            _leave_out_orphans(plan, table)
            _insert(plan, table)
    _advance_records(plan)
    _advance_numbers(plan)
    _derive_graph(plan)
    return {t.name: len(rows[t]) for t in TABLES if rows[t] and t.is_content}


def _leave_out_orphans(plan: MergePlan, table: Table) -> None:
    rows = plan.parsed.rows
    gone = plan.forgotten
    for incoming in rows[table] if gone else ():
        if not gone.isdisjoint(_origins(table, incoming.row)):
            gone.add(incoming.row.pk)
    plan.keep(table, lambda each: each.row.pk not in gone)
    for key in table.fields.values():
        if isinstance(key, ForeignKey):
            wanted = {getattr(each.row, key.attname) for each in rows[table]} - {None}
            stored = BY_MODEL[key.related_model].stored.filter(id__any=wanted)
            missing = wanted - set(stored.values_list("id", flat=True))
            if key.related_model is table.model:
                missing -= {each.row.id for each in rows[table]}
            if missing:
                rows[table] = list(_without(plan, rows[table], key, missing))


def _origins(table: Table, row: Any) -> Iterator[UUID]:
    """The rows without which this one cannot stand, or whose words it may quote."""
    yield row.pk
    yield getattr(row, "record_id", row.pk)
    yield from getattr(row, "record_ids", ())
    for key in table.fields.values():
        if isinstance(key, ForeignKey) and not _is_dispensable(key):
            yield getattr(row, key.attname)


def _is_dispensable(key: "ForeignKey[Any, Any]") -> bool:
    return key.remote_field.on_delete is SET_NULL or key.name == "canonical"


def _without(
    plan: MergePlan, rows: list[Incoming], key: "ForeignKey[Any, Any]", missing: set[UUID]
) -> Iterator[Incoming]:
    for incoming in rows:
        if (target := getattr(incoming.row, key.attname)) not in missing:
            yield incoming
        elif key.name == "canonical":
            incoming.row.canonical_id, incoming.row.standing = incoming.row.id, Standing.CANONICAL
            yield incoming
        elif _is_dispensable(key):
            setattr(incoming.row, key.attname, None)
            yield incoming
        else:
            plan.conflict(incoming, f"it stays out, as its {key.name} {target} is not here.")


def _insert(plan: MergePlan, table: Table) -> None:
    rows = plan.parsed.rows[table]
    if failure := _try_to_insert(table, rows):
        culprit = next((each for each in rows if _try_to_insert(table, [each])), rows[0])
        raise InvalidError(
            "malformed_export",
            f"The database refuses a row of {table.name} at line {culprit.line}: {failure}.",
            f"Nothing was loaded. Correct the file that holds {culprit.row.pk}.",
        )
    arrived = table.stored.filter(pk__any=[each.row.pk for each in rows])
    stored = set(arrived.values_list("pk", flat=True))
    for incoming in rows:
        if incoming.row.pk not in stored:
            plan.conflict(incoming, f"one of the {table.name} here has its place, and was kept.")
    plan.keep(table, lambda each: each.row.pk in stored)


def _try_to_insert(table: Table, rows: list[Incoming]) -> str | None:
    """Returns the rule that a row breaks. One whose place is taken is passed over."""
    try:
        with transaction.atomic():
            table.stored.bulk_create([each.row for each in rows], _BATCH, ignore_conflicts=True)
    except (DataError, IntegrityError) as error:
        return str(error).partition("\n")[0]
    return None


def _advance_records(plan: MergePlan) -> None:
    successors = Record.objects.filter(id__any=[r.superseded_by_id for r in plan.advanced])
    arrived = set(successors.values_list("id", flat=True))
    advanced = [record for record in plan.advanced if record.superseded_by_id in arrived]
    Record.objects.bulk_update(advanced, [*SUCCESSION, "status"], _BATCH)


def _advance_numbers(plan: MergePlan) -> None:
    rows = plan.parsed.rows
    used = defaultdict(list)
    for each in rows[RECORDS]:
        used[each.row.namespace].append(each.row)
    for each in rows[BY_MODEL[NumberSequence]]:
        used[each.row.namespace].append(Record(kind=each.row.kind, number=each.row.last))
    for namespace, records in used.items():
        assign_numbers(Namespace(namespace), records)
    plan.parsed.warnings += _shared_numbers([each.row for each in rows[RECORDS]])


def _shared_numbers(added: list[Record]) -> Iterator[str]:
    """Records keep their numbers, since texts cite them."""
    firsts = {(r.namespace, r.kind, r.number): r for r in added if r.revision == 1}
    ours = Counter((r.namespace, r.kind, r.number) for r in added if r.revision == 1)
    numbered = Record.objects.filter(revision=1).values_list("namespace", "kind", "number")
    shared = defaultdict(list)
    for *key, count in numbered.annotate(count=Count("id")).filter(count__gt=1).order_by("number"):
        if 0 < ours[tuple(key)] < count:
            shared[key[0]].append(firsts[tuple(key)].label)
    for namespace, labels in shared.items():
        named = ", ".join(labels[:_MOST_NUMBERS_NAMED])
        yield (
            f"Number conflict in {namespace}: {len(labels)} added record(s) share a number with "
            f"one that was here, and both were kept ({named})."
        )


def _derive_graph(plan: MergePlan) -> None:
    rows = plan.parsed.rows
    touched = {each.row.id for each in rows[ENTITIES]}
    for table in TABLES:
        if table.parent is ENTITIES:
            touched |= {getattr(each.row, f"{table.within}_id") for each in rows[table]}
    entities, records = defaultdict(list), defaultdict(list)
    for entity_id, project_id in Entity.objects.filter(id__any=touched).values_list(
        "id", "project"
    ):
        entities[project_id].append(entity_id)
    for incoming in rows[RECORDS]:
        records[incoming.row.project_id].append(incoming)
    new_projects = {each.row.id for each in rows[PROJECTS]}
    projects = Project.objects.filter(id__any={*entities, *records} - {None})

    for project in projects:
        joined = Merge.objects.filter(kept__project=project)
        groups = {
            e for ends in joined.values_list("kept__canonical", "merged__canonical") for e in ends
        }
        if groups:
            merges.regroup(project, groups)
        changes.rederive(project, entities[project.id])
    _restore_mentions(plan)
    # A project that came whole was read where it came from. One that grew must be read again.
    Term.objects.filter(project__any=new_projects).update(is_scanned=True)
    for project in projects:
        is_new = project.id in new_projects
        unread = [each.row for each in records[project.id] if each.is_edited or not is_new]
        extraction.mark_unread(project, (row.id for row in unread if not row.is_withheld))
        changes.publish_mentions(project)
        if extraction.count_pending(project):
            terms.request_extraction(project)


def _restore_mentions(plan: MergePlan) -> None:
    rows = plan.parsed.rows
    as_written = {each.row.id for each in rows[RECORDS] if not each.is_edited}
    mentions = [each.row for each in rows[BY_MODEL[Mention]] if each.row.record_id in as_written]
    known = Term.objects.filter(id__any={mention.term_id for mention in mentions})
    term_ids = set(known.values_list("id", flat=True))
    Mention.objects.bulk_create(
        [mention for mention in mentions if mention.term_id in term_ids],
        _BATCH,
        ignore_conflicts=True,
    )
