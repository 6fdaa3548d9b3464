"""Keeps the name index equal to the entities' keys, names, aliases and addresses."""

from collections.abc import Collection, Iterable, Iterator
from uuid import UUID

from django.db.models import BooleanField, Func, JSONField, QuerySet, Value
from django.db.models.expressions import RawSQL

from prism_core import jobs
from prism_core.caller import Caller
from prism_core.jobs import KINDS
from prism_core.prepared import insert, prepared
from projects.models import Project
from trigraph import phrases
from trigraph.models import Alias, Assertion, Entity, Term, derived_id
from trigraph.props import NAME

EXTRACTION_JOB = "graph.read"

_ANY_OF_THE_TEXTS = RawSQL("'$.* ? (@ == $texts[*])'::jsonpath", [])


def store_terms(
    project: Project, entities: Collection[Entity], assertions: Collection[Assertion]
) -> None:
    ids = [entity.id for entity in entities]
    wanted = _by_id(_terms(entities, Alias.objects.filter(entity__any=ids), assertions))
    stored = set(Term.objects.filter(entity__any=ids).values_list("id", flat=True))
    Term.objects.filter(id__any=stored - wanted.keys()).delete()
    _insert(project, [term for term in wanted.values() if term.id not in stored])


def add_terms(
    project: Project,
    entities: Iterable[Entity],
    aliases: Iterable[Alias],
    assertions: Iterable[Assertion],
) -> None:
    wanted = _by_id(_terms(entities, aliases, assertions))
    stored = {term.id for term in _stored_among(ids=list(wanted))}
    _insert(project, [term for term in wanted.values() if term.id not in stored])


@prepared
def _stored_among(*, ids: list[UUID]) -> QuerySet[Term]:
    return Term.objects.filter(id__any=ids).only("id")


def drop_terms(entities: Collection[Entity], retracted: Iterable[Assertion]) -> None:
    """Delete the terms that nothing but these assertions gave to the entities."""
    if not (doubted := _by_id(_terms([], [], retracted))):
        return
    ids = [entity.id for entity in entities]
    texts = Value({"texts": [term.text for term in doubted.values()]}, JSONField())
    holds_one = Func(
        "props", _ANY_OF_THE_TEXTS, texts, function="jsonb_path_exists", output_field=BooleanField()
    )
    standing = Assertion.objects.filter(entity__any=ids, retracted_at=None).select_related("entity")
    alike = standing.filter(holds_one)
    wanted = _by_id(_terms(entities, Alias.objects.filter(entity__any=ids), alike))
    Term.objects.filter(id__any=doubted.keys() - wanted.keys()).delete()


def _by_id(terms: Iterable[Term]) -> dict[UUID, Term]:
    found: dict[UUID, Term] = {}
    for term in terms:
        found.setdefault(term.id, term)
    return found


def _insert(project: Project, new: list[Term]) -> None:
    for term in new:
        term.project_id = project.id
    insert(new)
    if unscanned := [term.id for term in new if not term.is_scanned]:
        if project.records.exists():
            request_extraction(project)
        else:
            Term.objects.filter(id__any=unscanned).update(is_scanned=True)


def request_extraction(project: Project) -> None:
    jobs.enqueue_once(Caller.on_server(), KINDS[EXTRACTION_JOB], pid=project.pid)


def _terms(
    entities: Iterable[Entity], aliases: Iterable[Alias], assertions: Iterable[Assertion]
) -> Iterator[Term]:
    for entity in entities:
        term = _term(entity.id, entity.label or entity.key, is_name=True)
        # No record cites a label that was not given yet, so there is nothing to search for.
        term.is_scanned = bool(entity.label)
        yield term
    for alias in aliases:
        yield _term(alias.entity_id, alias.surface_form, is_name=True)
    for assertion in assertions:
        for prop, value in assertion.props.items():
            if prop == NAME and value:
                yield _term(assertion.entity_id, str(value), is_name=True)
            elif not assertion.entity.record_id and phrases.is_distinctive(prop, value):
                yield _term(assertion.entity_id, value, is_name=False)


def _term(entity_id: UUID, text: str, *, is_name: bool) -> Term:
    phrase = (phrases.phrase(text) if is_name else phrases.bare_phrase(text))[: phrases.LONGEST]
    return Term(
        id=derived_id(entity_id, f"{is_name} {text}"),
        entity_id=entity_id,
        text=text,
        phrase=phrase,
        head=phrases.head(phrase),
        is_name=is_name,
    )
