"""The entities that a history's texts name: known aliases, and the references of ADRs and specs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from memory.models import Kind
from migration.history.entries import ALIAS, REFERENCE, Entry, Payload, Subject
from migration.history.tree import Part
from prism_core.caller import Caller, Role
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from trigraph import phrases
from trigraph.models import Tier
from trigraph.ontology import PROJECT, ontology_of
from trigraph.profiles import load_profiles
from trigraph.props import clean_name
from trigraph.selectors import canonical_entities, get_entity
from trigraph.statements import KnownEntity


class Known:
    """Each entity's `key` is its subject."""

    def __init__(self, project: Project, parts: Iterable[Part]) -> None:
        self.entities: dict[Subject, KnownEntity] = {}
        # The entities that stand for records, by the record's first revision.
        self.of_record = {}
        for part in parts:
            self._add(part.subject, [part.name, part.path, *part.former_names], part.props)
        stored = list(canonical_entities(project))
        profiles = load_profiles([each.id for each in stored if not each.record_id])
        for entity in stored:
            subject = Subject(entity.type_name, entity.key)
            if profile := profiles.get(entity.id):
                names = [profile.name_at(), *(name.text for name in profile.names)]
                self._add(subject, names, profile.props_at())
            else:
                self.of_record[entity.record_id] = subject
                self._add(subject, [entity.label], {})

        self._by_head: dict[str, dict[str, list[KnownEntity]]] = defaultdict(dict)
        for known in self.entities.values():
            for phrase in filter(phrases.is_findable, set(map(phrases.phrase, known.names)) - {""}):
                self._by_head[phrases.head(phrase)].setdefault(phrase, []).append(known)

    def named_in(self, text: phrases.Text) -> dict[str, list[KnownEntity]]:
        """By the phrase that names them."""
        heads = phrases.heads(text.words) & self._by_head.keys()
        possible = {phrase: each for head in heads for phrase, each in self._by_head[head].items()}
        return {phrase: possible[phrase] for phrase in sorted(text.longest(possible))}

    def _add(self, subject: Subject, names: list[str], props: dict[str, object]) -> None:
        if earlier := self.entities.get(subject):
            names, props = [*names, *earlier.names], {**earlier.props, **props}
        self.entities[subject] = KnownEntity(
            subject, subject.type_name, list(dict.fromkeys(names)), props
        )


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
