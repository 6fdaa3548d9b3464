"""Asks the live data and a scratch rebuild of its export the same things, and compares."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import transaction
from pgvector import HalfVector

from backup import schema
from backup.export import contents, services
from backup.export.merge_conflicts import plan_merge
from backup.export.reading import read
from backup.export.storing import store
from backup.export.tables import RECORDS
from backup.schema import scratch_database
from memory.index import embedder, rebuilding, writer
from memory.models import Passage, Record
from prism_core import invariants, jobs
from prism_core.caller import Caller, Role
from prism_core.database import execute
from prism_core.dispatch import call_verb
from prism_core.schemas import Result
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import PrismError, UnavailableError
from prism_host.protocol.exports import MANIFEST
from projects.models import Project
from trigraph.models import Entity

_MOST_RECORDS_ASKED = 40
_MOST_ENTITIES_ASKED = 20
# Sums in another order may differ in their last digit.
_SAME_SCORE = 0.001
# As a cosine. Processors round an int8 model differently, and a store may come from another one.
_SAME_VECTOR = 0.97
_ASKER = Caller("parity", Role.READER)

Item = TypeVar("Item")


class Parity(Result):
    files: int
    queries: int
    briefings: int
    differences: list[str]


@dataclass(frozen=True)
class _Question:
    name: str
    verb: str
    arguments: JsonObject


def check_parity(run: jobs.Run) -> Parity:
    services.await_extraction()
    run.report(0, 3, "Asking the live data")
    with schema.locked_snapshot():
        files = services.files_of(contents.collect())
        questions = list(_questions())
        answers, index = _ask(questions), _index()
        vectors = rebuilding.vectors_of(Passage.objects.all())
    run.report(1, 3, "Rebuilding in a scratch database")
    with scratch_database() as scratch, scratch.in_use():
        differences = _rebuild(files, vectors)
        differences += _compare_files(files, services.files_of(contents.collect()))
        differences += [
            f"The index of record {record_id} differs. `prism index rebuild` mends that."
            for record_id, rebuilt in _index().items()
            if index.get(record_id) != rebuilt
        ]
        for question, live, rebuilt in zip(questions, answers, _ask(questions), strict=True):
            differences += [f"{question.name}: {each}" for each in _compare(live, rebuilt)]
        differences += [f"The rebuild breaks a rule: {f.rule}" for f in invariants.faults()]
    briefings = sum(question.verb == "prism_briefing" for question in questions)
    queries = len(questions) - briefings
    return Parity(files=len(files), queries=queries, briefings=briefings, differences=differences)


def _rebuild(files: Mapping[str, bytes], vectors: rebuilding.Vectors) -> list[str]:
    """Takes no namespace's lock: those are shared with the live data."""
    parsed = read(files)
    with transaction.atomic():
        merge_plan = plan_merge(parsed)
        store(merge_plan)
        records = [each.row for each in parsed.rows[RECORDS]]
        # Embedding all again would take minutes, so only a sample is, with any that has no twin.
        drafts = rebuilding.lend(vectors, (d for r in records for d in writer.drafts_of(r)))
        strangers = [each for each in drafts if (each.record.id, *each.span) not in vectors]
        sample = _spread([each for each in drafts if each.model], _MOST_RECORDS_ASKED)
        altered = []
        with suppress(UnavailableError):
            writer.embed(_spread(strangers, _MOST_RECORDS_ASKED))
            altered = [
                f"A vector of record {each.record.id} differs. `prism index rebuild` mends that."
                for each in sample
                if not _has_its_own_vector(each)
            ]
        writer.store(drafts)
    execute(f"ANALYZE {schema.quoted(schema.table_names())}")
    return parsed.malformed + merge_plan.conflicts + altered


def _has_its_own_vector(draft: writer.Draft) -> bool:
    model = embedder.load()
    if draft.vector is None or draft.model != model.signature:
        return False
    stored = HalfVector.from_binary(draft.vector).to_numpy()
    return float(model.embed(draft.text) @ stored) >= _SAME_VECTOR


def _questions() -> Iterator[_Question]:
    """Named by ids and labels, never by their words."""
    records = Record.objects.recallable().order_by("namespace", "id")
    active = Project.objects.filter(archived_at=None)
    ids = records.exclude(project__archived_at__isnull=False).values_list("id", flat=True)
    for record in records.filter(id__in=_spread(list(ids), _MOST_RECORDS_ASKED)):
        recall = {"query": record.headline[:200], "namespace": record.namespace}
        name = f"Recall by the headline of {record.label} in {record.namespace}"
        yield _Question(name, "semantic_recall", recall)
        if record.superseded_at:
            as_of = {"as_of": record.created_at.isoformat()}
            yield _Question(f"{name}, as of its day", "semantic_recall", recall | as_of)
    entities = Entity.objects.filter(project__in=active, record_id=None).select_related("project")
    for entity in _spread(list(entities), _MOST_ENTITIES_ASKED):
        recall = {"query": entity.key, "pid": entity.project.pid}
        yield _Question(f"Recall by the key of entity {entity.id}", "semantic_recall", recall)
    for project in active:
        yield _Question(f"The briefing of {project.pid}", "prism_briefing", {"pid": project.pid})


def _spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    return items[:: -(-len(items) // most) or 1]


def _ask(questions: list[_Question]) -> list[JsonObject]:
    answers = []
    for question in questions:
        try:
            answers.append(call_verb(_ASKER, question.verb, question.arguments))
        except PrismError as error:
            answers.append({"error": error.code})
    return answers


def _index() -> dict[object, list[object]]:
    index: dict[object, list[object]] = {}
    stored = Passage.objects.order_by("start", "end")
    for record_id, *passage in stored.values_list("record", "start", "end", "heading", "terms"):
        index.setdefault(record_id, []).append(passage)
    return index


def _compare_files(live: Mapping[str, bytes], rebuilt: Mapping[str, bytes]) -> Iterator[str]:
    for path in sorted({*live, *rebuilt} - {MANIFEST}):
        if live.get(path) != rebuilt.get(path):
            yield f"{path} differs when it is exported again."


def _compare(live: JsonObject, rebuilt: JsonObject) -> Iterator[str]:
    # The hint comes with `later`, and the scratch copy has no worker to pair its records.
    for name in sorted({*live, *rebuilt} - {"hint"}):
        if name == "results":
            yield from _compare_hits(live.get(name, []), rebuilt.get(name, []))
        elif live.get(name) != rebuilt.get(name):
            yield f"`{name}` differs."


def _compare_hits(live: list[JsonObject], rebuilt: list[JsonObject]) -> Iterator[str]:
    """Hits that tie may change places, and so fall on either side of the limit."""
    twins = {hit["id"]: hit for hit in rebuilt}
    for hit in live:
        if (twin := twins.get(hit["id"])) and not _ties(hit, twin):
            yield f"{hit['label']} scores {hit['score']} live and {twin['score']} rebuilt."
        elif twin and hit["temporal"] != twin["temporal"]:
            yield f"{hit['label']} is {hit['temporal']} live and {twin['temporal']} rebuilt."
    for side, hits, others in (("live", live, rebuilt), ("rebuilt", rebuilt, live)):
        found = {hit["id"] for hit in others}
        for hit in hits:
            is_displaced = len(hits) == len(others) and any(_ties(hit, each) for each in others)
            if hit["id"] not in found and not is_displaced:
                yield f"{hit['label']} is found only in the {side} data."


def _ties(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    return bool(abs(one["score"] - other["score"]) <= _SAME_SCORE)
