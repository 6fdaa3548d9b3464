"""Tiers 0 and 1: the states that a history's tags and commits amount to.

Commits say what a part is called, where it lies and whether it exists. Tags say only which
release it last changed in. So a tag, whenever it was made, cannot undo what a commit did.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from migration.history import releases
from migration.history.entries import COMMIT, TAG, Entry, Payload, Subject
from migration.history.releases import Release, classify, find_releases
from migration.history.tree import Tree
from prism_host.local.snapshots.history import Commit, History, Tag
from projects.models import Project
from trigraph.models import Event, Tier
from trigraph.ontology import PROJECT

SHORT_ID = 12
# The first commit of a shallow clone made nothing: it is only the first that we can see.
FIRST_SEEN = "first_seen"


class Replay:
    def __init__(
        self, project: Project, first_name: str, history: History, overrides: Mapping[str, str]
    ) -> None:
        names = [project.name, *project.former_names]
        self.tree = Tree(project.ptype, names)
        self.commits: list[Entry] = []
        self.tags: list[Entry] = []
        self._project = Subject(PROJECT, project.pid)
        self._first_name = first_name
        self._history = history
        self._overrides = overrides
        self._releases = find_releases((tag.name for tag in history.tags), names)
        self._highest: Release | None = None
        self._furthest = 0

        moments = releases.commit_moments(history.commits)
        waiting = self._read_tags(moments)
        for place, commit in enumerate(history.commits):
            self._read_commit(commit, moments[place])
            for tag, entry in waiting[place]:
                self._tag_parts(tag, entry)

    @property
    def version(self) -> str | None:
        return self._highest.version if self._highest else None

    def _read_tags(self, commit_moments: Sequence[datetime]) -> dict[int, list[tuple[Tag, Entry]]]:
        """Returns, by their base, the tags that move the project's parts forward."""
        tags = sorted(self._history.tags, key=self._tag_order)
        forward = defaultdict(list)
        for tag, moment in zip(tags, releases.tag_moments(tags, commit_moments), strict=True):
            release = self._releases.get(tag.name)
            event = self._overrides.get(tag.name) or classify(tag.subject, is_release=bool(release))
            payload = Payload(moment=moment, event_type=event, commit=tag.commit, tag=tag.name)
            entry = Entry(TAG, tag.name, f"{tag.name}: {tag.subject}", payload, [f"event: {event}"])
            self.tags.append(entry)

            is_higher = release and (not self._highest or release.order > self._highest.order)
            if release and is_higher:
                self._highest = release
                entry.lines.append(f"version: {release.version}")
            # Even if it says nothing, this is what lets `as_of` find the tag.
            payload.states.append((self._project, {"version": self.version} if is_higher else {}))
            if tag.base >= self._furthest and (is_higher if release else self._is_on_line(tag)):
                self._furthest = tag.base
                forward[tag.base].append((tag, entry))
            elif not is_higher:
                entry.lines.append("changes no state: it is behind, or on another branch")
        return forward

    def _tag_order(self, tag: Tag) -> tuple[object, ...]:
        release = self._releases.get(tag.name)
        return tag.at, tag.base, release.order if release else ()

    def _is_on_line(self, tag: Tag) -> bool:
        return self._history.commits[tag.base].id == tag.commit

    def _tag_parts(self, tag: Tag, entry: Entry) -> None:
        release = self._releases.get(tag.name)
        props = {"tag": tag.name} | ({"version": release.version} if release else {})
        if parts := self.tree.parts_holding(tag.paths):
            entry.payload.states += [(part.subject, props) for part in parts]
            since = f"changed since {tag.previous}" if tag.previous else "holds"
            entry.lines.append(f"{since}: {', '.join(part.name for part in parts)}")

    def _read_commit(self, commit: Commit, moment: datetime) -> None:
        is_first = commit is self._history.commits[0]
        forced = FIRST_SEEN if is_first and self._history.is_shallow else None
        forced = self._overrides.get(commit.id, forced)
        payload = Payload(moment=moment, event_type=forced or Event.CHANGED, commit=commit.id)
        entry = Entry(COMMIT, commit.id, f"{commit.id[:7]}: {commit.subject}", payload)
        seen = {"commit": commit.id[:SHORT_ID]}
        had_parts = bool(self.tree.parts)
        for step in self.tree.advance(commit):
            if step.event != Event.CHANGED and not forced:
                payload.events[len(payload.states)] = step.event
            payload.states.append((step.part.subject, step.props | seen))
            payload.aliases += [(step.part.subject, name, Tier.AGENT) for name in step.former_names]
            was = f" (was {step.former_names[-1]})" if step.former_names else ""
            entry.lines.append(f"{step.event}: {step.part.path}{was}")

        if is_first:
            payload.events[len(payload.states)] = forced or Event.CREATED
            payload.states.append((self._project, {"name": self._first_name}))
            entry.lines.append("the project's first state")
        elif not had_parts:
            # Until there is a part to carry them, commits are the project's own history.
            payload.states.append((self._project, {"commit": None} if self.tree.parts else seen))
        if payload.states:
            self.commits.append(entry)
