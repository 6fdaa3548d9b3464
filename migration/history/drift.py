"""Tier 2: records that give different values for one prop of one entity."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory.models import Record
from memory.statuses import EFFECTIVE
from migration.history.entries import CANDIDATE, Entry, Payload, Subject
from migration.history.links import Known
from prism_host.protocol.hashing import digest
from projects.models import Project
from trigraph import phrases
from trigraph.props import LONGEST_NAME
from trigraph.statements import KnownEntity, find_changes
from trigraph.statements.outline import find_sentences
from trigraph.statements.shapes import same_value

_USUAL_PROPS = ("port", "version", "url", "path", "fqdn", "status", "phase", "value")
# "The api's port is 80", "api runs on port 80", and "the port of the api is 80".
_NAME = r"(?P<name>(?:\S+ ){0,2}\S+?)"
_VALUE = r"[`\"']?(?P<value>[^\s`\"']+?)[`\"']?(?=[.,;)]*(?:\s|$))"
_PLAIN_STATEMENTS = [
    re.compile(rf"(?<!\S){form}{_VALUE}", re.IGNORECASE)
    for form in (
        rf"{_NAME}(?:'s)? (?P<prop>\w+)(?: is| =|:) ",
        rf"{_NAME} (?:listens on|runs on|uses|is at|is on) (?P<prop>port|version) ",
        rf"(?P<prop>\w+) of {_NAME} is ",
    )
]
_IS_OPEN = re.compile(r"\?|\b(if|unless|whether|maybe|suppose|not)\b", re.IGNORECASE)
_IS_LITERAL = re.compile(r"\d|\w[./:]\w|/")
_LONGEST_SENTENCE = 1_000


class Claim(NamedTuple):
    subject: Subject
    prop: str
    value: str
    evidence: str
    record: Record

    @property
    def entry(self) -> Entry:
        """Without the record's words, which `forget` could not reach in a plan."""
        return Entry(
            CANDIDATE,
            digest(*self.subject, self.prop, self.value.casefold()),
            f"{self.prop} of {self.subject.key}",
            Payload(moment=self.record.happened_at),
            [f"{self.record.label} disagrees with another record"],
        )


def find_disagreements(project: Project, known: Known) -> list[Claim]:
    """The latest claim of each disputed value, but for the value that the graph holds."""
    values: dict[tuple[Subject, str], dict[str, Claim]] = defaultdict(dict)
    for record in project.records.in_force(statuses=EFFECTIVE).order_by("id").iterator():
        text = f"{record.title}\n\n{record.text}"
        named = {each for alike in known.named_in(phrases.Text(text)).values() for each in alike}
        if entities := [each for each in named if each.props]:
            for claim in _claims(record, text, sorted(entities, key=lambda each: each.key)):
                values[claim.subject, claim.prop][claim.value.casefold()] = claim
    return [
        claim
        for claims in values.values()
        if len({claim.record.id for claim in claims.values()}) > 1
        for claim in claims.values()
        if not same_value(claim.value, known.entities[claim.subject].props.get(claim.prop))
        and 0 < len(claim.value) <= LONGEST_NAME
    ]


def _claims(record: Record, text: str, entities: Sequence[KnownEntity]) -> Iterator[Claim]:
    for start, end in find_sentences(text):
        sentence = text[start:end]
        if len(sentence) <= _LONGEST_SENTENCE and not _IS_OPEN.search(sentence):
            for subject, prop, value in _plain_statements(sentence, entities):
                yield Claim(subject, prop, value, sentence, record)
    for change in find_changes(text, entities):
        if change.prop:
            yield Claim(change.subject, change.prop, change.value, change.evidence, record)


def _plain_statements(
    sentence: str, entities: Sequence[KnownEntity]
) -> Iterator[tuple[Subject, str, str]]:
    """`find_changes` reads only what is told as a change."""
    for match in (match for form in _PLAIN_STATEMENTS for match in form.finditer(sentence)):
        prop, said = match["prop"].lower(), f" {phrases.phrase(match['name'])}"
        if prop not in ("status", "phase") and not _IS_LITERAL.search(match["value"]):
            continue
        for entity in entities:
            is_named = any(said.endswith(f" {phrases.phrase(name)}") for name in entity.names)
            if is_named and (prop in _USUAL_PROPS or prop in entity.props):
                yield entity.key, prop, match["value"]
