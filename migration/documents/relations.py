"""Finding the records that the drafts' links point to."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memory.models import Kind
from memory.statuses import COUNTING, Status
from migration.documents.matching import Known, Stated
from migration.documents.payloads import StatedSupersession
from migration.readers.links import label_of
from prism_host.local.snapshots.rules import TEXT


class Target(NamedTuple):
    key: str
    place: str


class Directory:
    """Documents by file name, and decisions by number: those being imported, and earlier ones."""

    def __init__(self, stated: Sequence[Stated], earlier: Iterable[Known]) -> None:
        self._targets: dict[str | int, list[Target]] = defaultdict(list)
        self._by_place: dict[str, str] = {}
        rows = [(each.key, each.place, each.statement) for each in stated]
        rows += [(each.key, each.entry.place, each.entry.statement) for each in earlier]
        for key, place, said in rows:
            if said.kind == Kind.DECISION and said.number is not None:
                self._targets[said.number].append(Target(key, place))
            if not said.is_entry:
                self._by_place[_bare(place)] = key
                self._targets[posixpath.basename(_bare(place))].append(Target(key, place))

    def find(self, target: str | int, source: Stated) -> str | None:
        """The key of the one nearest to `source`, unless several are equally near."""
        if isinstance(target, str):
            path = _bare(target.strip().replace("\\", "/").rstrip("/"))
            beside = posixpath.normpath(f"{posixpath.dirname(source.place).casefold()}/{path}")
            if key := self._by_place.get(beside) or self._by_place.get(f"{beside}/readme"):
                return key
            ending = f"/{path.lstrip('./')}"
            named = self._targets.get(posixpath.basename(path), [])[:200]
            found = [each for each in named if _bare(each.place).endswith(ending)]
            # A numbered name is the same file wherever it went. Any folder may have a README.
            if label_of(posixpath.basename(path)) or "://" in path:
                found = found or named
            elif path.startswith("."):
                found = []
        else:
            found = self._targets.get(target, [])[:200]
        nearness = [len(posixpath.commonpath([f"/{e.place}", f"/{source.place}"])) for e in found]
        if not found or nearness.count(max(nearness)) > 1:
            return None
        return found[nearness.index(max(nearness))].key

    def find_decision(self, target: str | int, source: Stated) -> str | None:
        """A link whose file was renamed still begins with the right number."""
        label = label_of(posixpath.basename(str(target)))
        is_decision = source.draft.kind == Kind.DECISION
        by_number = self.find(label.number, source) if label and is_decision else None
        return self.find(target, source) or by_number

    def references_of(self, source: Stated) -> list[str | int]:
        """A number that no imported decision has may be that of one made in Prism."""
        found = (
            self.find(target, source) or (target if isinstance(target, int) else None)
            for _, target in source.draft.links
        )
        return list(dict.fromkeys(each for each in found if each and each != source.key))


def find_successors(
    stated: Sequence[Stated], directory: Directory, warnings: list[str]
) -> dict[str, str]:
    """For each superseded record, the key of the one that replaced it first."""
    claims = []
    for each in stated:
        for relation, target in each.draft.links:
            if relation == "references":
                continue
            if not (other := directory.find_decision(target, each)):
                warnings.append(f"{each.path}: its status names a decision that was not found.")
            elif relation == "superseded_by":
                claims.append((each.key, other))
            elif each.draft.status in COUNTING:
                claims.append((other, each.key))

    dates = {each.key: each.draft.date.moment.timestamp() for each in stated if each.draft.date}
    paths = {each.key: each.path for each in stated}
    successors: dict[str, str] = {}
    # If two claim to replace each other, the later one is believed.
    claims.sort(key=lambda c: (dates.get(c[1], 0) < dates.get(c[0], 0), dates.get(c[1], 0)))
    for older, newer in claims:
        if leads_to(newer, older, successors):
            warnings.append(
                f"{paths.get(older) or paths[newer]}: it would come to supersede itself."
            )
        else:
            successors.setdefault(older, newer)
    return successors


def find_supersessions(
    stated: Sequence[Stated], elsewhere: Sequence[Known], directory: Directory
) -> list[StatedSupersession]:
    """A record whose own file calls it superseded stays so, whatever becomes of its successor."""
    statuses = {each.key: each.record.status_until_replaced for each in elsewhere}
    statuses |= {each.key: each.draft.status for each in stated if each.draft.status}
    return [
        StatedSupersession(older=older, newer=each.key, status=statuses[older])
        for each in stated
        for relation, target in each.draft.links
        if relation == "supersedes"
        and (older := directory.find_decision(target, each))
        and older != each.key
        and statuses.get(older, Status.SUPERSEDED) != Status.SUPERSEDED
    ]


def leads_to(key: str | None, goal: str, successors: Mapping[str, str]) -> bool:
    while key and key != goal:
        key = successors.get(key)
    return key == goal


def _bare(path: str) -> str:
    stem, suffix = posixpath.splitext(path.casefold())
    return stem if suffix in (*TEXT, ".html") else stem + suffix
