"""Tier 2: records that give different values for one prop of one entity."""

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
from trigraph.statements import KnownEntity, find_changes, find_values
from trigraph.statements.shapes import same_value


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
    for stated in (*find_values(text, entities), *find_changes(text, entities)):
        if stated.prop:
            yield Claim(stated.subject, stated.prop, stated.value, stated.evidence, record)
