"""Labels, each of which names one record: ADR-7, personal/NOTE-1, PID-7K2MQ/ADR-7~3f9a2c."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from memory.models import Record, RecordQuerySet
from prism_core.caller import Caller
from prism_core.prepared import prepared

_ENDING_CHARACTERS = 6
_LABEL = re.compile(
    r"(?:(?P<place>[^/]++)/)?(?P<prefix>[A-Za-z]*+)[ #\u2011-]*+(?P<number>[0-9]{1,9})"
    r"(?:~(?P<ending>[0-9a-f]{1,12}))?(?: \[[a-z_]++\])*+"
)


@dataclass(frozen=True)
class Label:
    # `personal`, `inbox`, or a project's PID or name. Without it, the call's project.
    place: str | None
    prefix: str
    number: int
    # How the id of its first revision ends, if an import gave two records one number.
    ending: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Marks such as [historical] may follow it, as they do in recall."""
        if found := _LABEL.fullmatch(text.strip()):
            return cls(found["place"], found["prefix"], int(found["number"]), found["ending"] or "")
        return None


def label_for(caller: Caller, record: Record, pid: str | None) -> str:
    """With its place, unless it is in the project `pid` and the caller works in no other."""
    is_at_home = record.pid == pid and caller.origin.project in (None, pid)
    return record.label if is_at_home else record.full_label


def labels_for(caller: Caller, records: Sequence[Record], pid: str | None) -> list[str]:
    """As `label_for`, with an ending for any record that shares its number."""
    if not records:
        return []
    numbered = _numbered(
        namespaces=list({record.namespace for record in records}),
        kinds=list({record.kind for record in records}),
        numbers=[record.number for record in records],
    )
    uses = Counter(map(_key, numbered))
    return [
        label_for(caller, record, pid) + (ending_of(record) if uses[_key(record)] > 1 else "")
        for record in records
    ]


def ending_of(record: Record) -> str:
    return f"~{record.first_revision_id.hex[-_ENDING_CHARACTERS:]}"


@prepared
def _numbered(*, namespaces: list[str], kinds: list[str], numbers: list[int]) -> RecordQuerySet:
    records = Record.objects.newest().only("namespace", "kind", "number").order_by()
    return records.filter(namespace__any=namespaces, kind__any=kinds, number__any=numbers)


def _key(record: Record) -> tuple[str, str, int]:
    return record.namespace, record.kind, record.number
