"""Which entity a path belongs to, followed through the commits under whatever name it has."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from migration.history.entries import Subject
from prism_host.local.snapshots.history import Commit
from trigraph import phrases
from trigraph.models import Event
from trigraph.ontology import declarations, ontology_of
from trigraph.props import Props

# Leaves room, within the longest name, for what makes a key unique.
LONGEST_PATH = 180


class Unit(NamedTuple):
    """A folder or a file that is one entity."""

    type_name: str
    path: str


class PathMap:
    def __init__(self, ptype: str) -> None:
        self._rules = [
            (pattern, rule.get("type") and ontology_of(ptype).type_named(rule["type"]).name)
            for rule in declarations(ptype).get("paths", [])
            for pattern in rule["match"]
        ]
        self._units: dict[str | None, Unit | None] = {None: None}

    def unit_of(self, path: str | None) -> Unit | None:
        if path not in self._units:
            self._units[path] = self._match(str(path).split("/"))
        return self._units[path]

    def _match(self, parts: list[str]) -> Unit | None:
        folded = [part.lower() for part in parts]
        for pattern, type_name in self._rules:
            globs = pattern.rstrip("/").split("/")
            is_deep_enough = len(parts) >= len(globs) + pattern.endswith("/")
            if is_deep_enough and all(map(fnmatchcase, folded, globs)):
                path = "/".join(parts[: len(globs)])
                can_be_named = parts[len(globs) - 1].strip() and len(path) <= LONGEST_PATH
                return Unit(type_name, path) if type_name and can_be_named else None
        return None


ACTIVE, REMOVED = "active", "removed"


@dataclass
class Part:
    """An entity of the repository, as of the last commit that was read."""

    subject: Subject
    name: str
    path: str
    status: str = ACTIVE
    former_names: tuple[str, ...] = ()

    @property
    def props(self) -> Props:
        return {"name": self.name, "path": self.path, "status": self.status}


class Step(NamedTuple):
    """What one commit did to one part."""

    part: Part
    event: str
    props: Props
    former_names: tuple[str, ...] = ()


class Tree:
    def __init__(self, ptype: str, project_names: Iterable[str]) -> None:
        self.parts: dict[Subject, Part] = {}
        self.changed_files = self.mapped_files = 0
        self._map = PathMap(ptype)
        self._project_names = set(map(phrases.phrase, project_names))
        # A removed part keeps its place, and comes back if the path does.
        self._at: dict[Unit, Part] = {}
        self._files: Counter[Unit] = Counter()
        self._names: Counter[str] = Counter()

    def parts_holding(self, paths: Iterable[str]) -> list[Part]:
        units = dict.fromkeys(filter(None, map(self._map.unit_of, paths)))
        return [self._at[unit] for unit in units if self._files[unit] > 0]

    def advance(self, commit: Commit) -> list[Step]:
        moves = Counter((self._map.unit_of(a), self._map.unit_of(b)) for a, b in commit.changes)
        before = {unit: self._files[unit] for move in moves for unit in move if unit}
        for (old, new), count in moves.items():
            self.changed_files += count
            self.mapped_files += count if old or new else 0
            if old:
                self._files[old] -= count
            if new:
                self._files[new] += count

        steps = []
        for old, new in self._renames(moves, before):
            steps.append(self._rename(old, new))
            del before[old], before[new]
        steps += (self._touch(unit, commit, existed=files > 0) for unit, files in before.items())
        return steps

    def _renames(
        self, moves: Counter[tuple[Unit | None, Unit | None]], before: dict[Unit, int]
    ) -> Iterator[tuple[Unit, Unit]]:
        """A unit is renamed if it is gone, and at least half its files are in one that is new."""
        for (old, new), count in moves.most_common():
            if not (old in before and new in before and old and new):
                continue
            is_handed_over = before[old] > 0 and not self._files[old] and not before[new]
            if is_handed_over and 2 * count >= before[old] and old.type_name == new.type_name:
                yield old, new

    def _rename(self, old: Unit, new: Unit) -> Step:
        part = self._at[new] = self._at.pop(old)
        former = dict.fromkeys([part.name, self._long_name(part.path)])
        self._names[part.name] -= 1
        part.name, part.path = self._take_name(new.path), new.path
        aliases = tuple(name for name in former if name != part.name)
        part.former_names += aliases
        return Step(part, Event.RENAMED, part.props, aliases)

    def _touch(self, unit: Unit, commit: Commit, *, existed: bool) -> Step:
        if (part := self._at.get(unit)) is None:
            name = self._take_name(unit.path)
            subject = Subject(unit.type_name, name.strip())
            if subject in self.parts:
                subject = Subject(unit.type_name, f"{unit.path}@{commit.id[:7]}".strip())
            part = self.parts[subject] = self._at[unit] = Part(subject, name, unit.path)
            return Step(part, Event.CREATED, part.props)
        if existed and self._files[unit] > 0:
            return Step(part, Event.CHANGED, {})
        part.status = REMOVED if existed else ACTIVE
        return Step(part, REMOVED if existed else "restored", {"status": part.status})

    def _take_name(self, path: str) -> str:
        """The last part of the path, unless that names the project or another part."""
        name = path.rpartition("/")[2]
        if self._names[name] or phrases.phrase(name) in self._project_names:
            name = self._long_name(path)
        self._names[name] += 1
        return name

    def _long_name(self, path: str) -> str:
        return f"{path}/" if phrases.phrase(path) in self._project_names else path
