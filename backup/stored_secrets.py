"""Finds the secrets that were stored before Prism knew their form, and masks them where they lie.

It reads every text in every table, so that a new model needs no entry here. It is the one place
where a record's words change without a revision, since a revision would keep the secret.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.db import IntegrityError, models, transaction

from backup.schema import APPS
from memory.index import embedding, writer
from memory.models import Passage, Record
from memory.namespaces import INBOX, PERSONAL, Namespace
from memory.services.rows import fingerprint
from migration.documents.payloads import words_of
from migration.models import Imported
from prism_core import jobs
from prism_core.caller import Caller
from prism_core.models import AuditEvent, Row
from prism_core.schemas import Result
from prism_core.services import receipts
from prism_core.services.audit import audit
from prism_host.protocol.masking import marked_kinds, mask_json
from prism_host.protocol.masking.values import MARK
from projects.models import Project
from trigraph.models import Entity, FactCandidate, State, Term
from trigraph.services import changes

# The audit action of a person's `prism mask --apply`.
MASKING = "secrets.mask"
# Made again from the rows that they come from.
_DERIVED = (Passage, State, Term)
# Their keys are people's own. In other JSON, "key" or "token" names something of Prism's.
_NAMED_BY_PEOPLE = ("props", "immutable_props", "session_context")
_MOST_LISTED = 1000


class Finding(Result):
    pid: str | None
    # A record's label, or the kind of row. Never its words, since a job's result is stored.
    place: str
    id: str
    fields: list[str]
    kinds: list[str]


class Masked(Result):
    dry_run: bool
    total: int
    findings: list[Finding]


@dataclass(frozen=True)
class _Found:
    row: models.Model
    masked: dict[str, Any]


def mask_stored(run: jobs.Run, *, dry_run: bool) -> Masked:
    found = _find(run.report)
    findings = [_describe(each) for each in found[:_MOST_LISTED]]
    if not dry_run:
        with transaction.atomic():
            audit(run.caller, MASKING, _mask([each.row for each in found]))
    return Masked(dry_run=dry_run, total=len(found), findings=findings)


def was_approved() -> bool:
    """Masking cannot be undone, so older data is masked only once a person has asked for it."""
    return AuditEvent.objects.filter(action=MASKING).exists()


def mask_all(caller: Caller) -> None:
    if found := _find():
        with transaction.atomic():
            audit(caller, "secrets.mask_again", _mask([each.row for each in found]))


def count_clear() -> int:
    return len(_find())


def _find(report: Callable[[int, int, str], None] = lambda *_: None) -> list[_Found]:
    tables = [model for app in APPS for model in apps.get_app_config(app).get_models()]
    found: list[_Found] = []
    for done, model in enumerate(tables):
        report(done, len(tables), "Looking for secrets")
        if model not in _DERIVED:
            found += _found_in(model._default_manager.all())
    return found


def _found_in(rows: models.QuerySet[Any]) -> Iterator[_Found]:
    names = [field.name for field in rows.model._meta.concrete_fields if _holds_text(field)]
    if any(field.name == "entity" for field in rows.model._meta.concrete_fields):
        rows = rows.select_related("entity")
    for row in rows.iterator(chunk_size=200) if names else ():
        masked = {name: _masked(row, name) for name in names if getattr(row, name)}
        if changed := {name: new for name, new in masked.items() if new != getattr(row, name)}:
            yield _Found(row, changed)


def _holds_text(field: "models.Field[Any, Any]") -> bool:
    inner = field.base_field if isinstance(field, ArrayField) else field
    return isinstance(inner, models.CharField | models.TextField | models.JSONField)


def _masked(row: models.Model, name: str) -> Any:
    value, entity = getattr(row, name), getattr(row, "entity", None)
    owner = entity.key if entity else ""
    if isinstance(row, FactCandidate) and name == "value":
        return mask_json({row.predicate: value}, owner=owner)[0].popitem()[1]
    if name in _NAMED_BY_PEOPLE:
        return mask_json(value, owner=owner if isinstance(value, dict) else "")[0]
    return mask_json(value, by_name=False)[0]


def _describe(found: _Found) -> Finding:
    row = found.row
    holder = getattr(row, "entity", None) or getattr(row, "plan", None) or row
    project = row if isinstance(row, Project) else getattr(holder, "project", None)
    return Finding(
        pid=project.pid if project else None,
        place=row.label if isinstance(row, Record) else str(row._meta.verbose_name),
        id=str(row.pk),
        fields=list(found.masked),
        kinds=sorted(set(marked_kinds(json.dumps(found.masked)))),
    )


def _mask(rows: list[models.Model]) -> list[Row]:
    projects = {project.id: project for project in Project.objects.order_by("id")}
    for namespace in (INBOX, PERSONAL, *map(Namespace.of, projects.values())):
        namespace.lock()
    keys = defaultdict(list)
    for row in rows:
        keys[type(row)].append(row.pk)
    # Read again under the locks, since a row may have changed or gone during the search.
    found = [
        each
        for model, ids in keys.items()
        for each in _found_in(model._default_manager.filter(pk__in=ids))
    ]
    for each in found:
        _store(each)
    masked = [each.row for each in found]
    _index_again([row for row in masked if isinstance(row, Record)])
    entities = {row if isinstance(row, Entity) else getattr(row, "entity", None) for row in masked}
    by_project: dict[Project, set[UUID]] = defaultdict(set)
    for entity in filter(None, entities):
        by_project[projects[entity.project_id]] |= {entity.id, entity.canonical_id}
    for project, ids in by_project.items():
        changes.rederive(project, ids)
        receipts.erase_answers_about(ids)
    with_ids = [row for row in masked if isinstance(row, Row)]
    receipts.erase_answers_about(row.pk for row in with_ids)
    return with_ids


def _store(found: _Found) -> None:
    row, masked = found.row, found.masked
    stored = type(row)._default_manager.filter(pk=row.pk)
    if isinstance(row, Record):
        _keep_import_current(row, masked)
    try:
        with transaction.atomic():
            stored.update(**masked)
    except IntegrityError:
        # Two names that differed only in their secrets must still differ.
        distinct = json.dumps(masked).replace(MARK, f"{MARK}{str(row.pk)[-8:]} ")
        stored.update(**json.loads(distinct))
    row.refresh_from_db()


def _keep_import_current(record: Record, masked: dict[str, Any]) -> None:
    """Its source will be read as the masked words, which must not pass for an edit."""
    before = words_of(record.title, record.text)
    after = words_of(masked.get("title", record.title), masked.get("text", record.text))
    for entry in Imported.objects.filter(key=record.source_key, statement__words=before):
        entry.statement["words"] = after
        entry.save(update_fields=["statement"])


def _index_again(records: list[Record]) -> None:
    for record in records:
        record.fingerprint = fingerprint(record)
    Record.objects.bulk_update(records, ["fingerprint"], batch_size=500)
    writer.remove_records(records)
    writer.add_keywords(records)
    for namespace in sorted({record.namespace for record in records}):
        embedding.request(namespace)
