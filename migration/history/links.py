"""Known aliases, and the references that the bodies of ADRs and specs make."""

from collections.abc import Iterator, Mapping

from memory.models import Kind
from migration.history.entries import ALIAS, REFERENCE, Entry, Payload, Subject
from migration.history.known import Known
from prism_core.caller import Caller, Role
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from trigraph import phrases
from trigraph.models import Tier
from trigraph.ontology import PROJECT, ontology_of
from trigraph.props import clean_name
from trigraph.selectors.entities import get_entity
from trigraph.statements import KnownEntity

_FORMALIZING = ("formalizes", "formalises")


def known_aliases(
    caller: Caller, project: Project, known: Known, given: Mapping[str, str]
) -> Iterator[Entry]:
    itself = Subject(PROJECT, project.pid)
    pairs = {(itself, name): Tier.AGENT for name in project.former_names}
    tier = Tier.OPERATOR if caller.has_role(Role.OPERATOR) else Tier.AGENT
    for alias, name in given.items():
        pairs[_subject_named(caller, project, known, name), clean_name(alias, "An alias")] = tier
    for (subject, alias), tier in pairs.items():
        yield Entry(
            ALIAS,
            ":".join([*subject, alias]),
            f"{alias} for {known.entities[subject].names[0]}",
            Payload(aliases=[(subject, alias, tier)]),
        )


def cited_entities(project: Project, known: Known) -> Iterator[Entry]:
    ontology = ontology_of(project.ptype)
    documents = project.records.listed().filter(kind__in=[Kind.DECISION, Kind.SPEC])
    for record in documents.order_by("id").iterator():
        if (subject := known.of_record.get(record.first_revision_id)) is None:
            continue
        text = phrases.Text(f"{record.title}\n{record.text}")
        cited: dict[tuple[KnownEntity, str], None] = {}
        for phrase, (target, *namesakes) in known.named_in(text).items():
            if not namesakes and target.key != subject and target.type_name != PROJECT:
                if text.has_after(phrase, _FORMALIZING):
                    cited[target, "FORMALIZES"] = None
                cited[target, "REFERENCES"] = None
        for target, relation in cited:
            if ontology.permits(subject.type_name, relation, target.type_name):
                payload = Payload(
                    references=[(subject, relation, target.key)],
                    moment=record.happened_at or record.created_at,
                    source_id=record.id,
                )
                title = f"{record.label} {relation} {target.names[0]}"
                yield Entry(REFERENCE, ":".join([*subject, relation, *target.key]), title, payload)


def _subject_named(caller: Caller, project: Project, known: Known, name: str) -> Subject:
    """It may be one that this very import makes."""
    named = [subject for subject, each in known.entities.items() if name in each.names]
    if len(named) != 1:
        entity = get_entity(caller, name, project.pid)
        named = [Subject(entity.type_name, entity.key)]
    subject = named[0]
    entity_type = ontology_of(project.ptype).type_named(subject.type_name)
    if subject not in known.entities or not entity_type.aliases:
        raise InvalidError(
            "alias_not_permitted",
            f"{name!r} cannot be given an alias in {project.name}.",
            "Name the project, one of its components, or a decision.",
        )
    return subject
