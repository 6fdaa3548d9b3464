"""The geometry of an entity's two pictures: its timeline and its neighbourhood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.utils import timezone

from prism_core.schemas import shown
from trigraph.profiles import Link, Profile, StateOut
from trigraph.props import NAME

MOST_STATES = 12
MOST_NEIGHBOURS_A_SIDE = 10

WIDTH = 340
NODE_WIDTH, NODE_HEIGHT = 144, 42
_ROW, _GAP = 52, 36


@dataclass(frozen=True)
class Stretch:
    """One value of a prop, for as many states as it lasted."""

    text: str | None
    span: int
    mark: str


@dataclass(frozen=True)
class Timeline:
    """A column for each state, oldest first and the WIP last, and a lane for each prop."""

    columns: list[tuple[StateOut, str]]
    lanes: list[tuple[str, list[Stretch]]]
    left_out: int


def timeline(profile: Profile) -> Timeline:
    states = profile.timeline[-MOST_STATES:]
    columns: list[tuple[StateOut, str]] = [(state, mark_of(state)) for state in states]
    if wip := profile.wip_at():
        columns.append((wip, "wip"))
    props = {prop for state, _ in columns for prop in state.props}
    lanes = [
        (prop, _stretches(prop, columns)) for prop in sorted(props, key=lambda p: (p != NAME, p))
    ]
    return Timeline(columns, lanes, len(profile.timeline) - len(states))


def mark_of(state: StateOut) -> str:
    now = timezone.now()
    if state.valid_from > now:
        return "future"
    return "historical" if state.valid_until and state.valid_until <= now else "current"


def _stretches(prop: str, columns: Sequence[tuple[StateOut, str]]) -> list[Stretch]:
    stretches = []
    for value, run in groupby(columns, key=lambda column: column[0].props.get(prop)):
        marks = [mark for _, mark in run]
        mark = "current" if "current" in marks else marks[0]
        stretches.append(Stretch(None if value is None else shown(value), len(marks), mark))
    return stretches


@dataclass(frozen=True)
class Node:
    profile: Profile
    link: Link
    x: int
    y: int
    # An SVG path from the reference's subject to its target.
    arrow: str


@dataclass(frozen=True)
class Neighbourhood:
    """What refers to the entity stands above it, and what it refers to below."""

    nodes: list[Node]
    centre_y: int
    height: int
    left_out: int


def neighbourhood(links: Sequence[Link], others: Mapping[UUID, Profile]) -> Neighbourhood:
    above = [link for link in links if not link.is_outward][:MOST_NEIGHBOURS_A_SIDE]
    below = [link for link in links if link.is_outward][:MOST_NEIGHBOURS_A_SIDE]
    centre_y = _depth(above)
    nodes = [
        _node(link, others[link.other_id], index, centre_y)
        for side in (above, below)
        for index, link in enumerate(side)
    ]
    height = centre_y + NODE_HEIGHT + _depth(below)
    return Neighbourhood(nodes, centre_y, height, len(links) - len(nodes))


def _depth(side: Sequence[Link]) -> int:
    return (len(side) + 1) // 2 * _ROW + _GAP if side else 0


def _node(link: Link, other: Profile, index: int, centre_y: int) -> Node:
    row, is_right = divmod(index, 2)
    distance = _GAP + (row + 1) * _ROW
    y = centre_y + distance if link.is_outward else centre_y - distance
    x = WIDTH - NODE_WIDTH if is_right else 0
    # Each arrow bends between the node's inner side and the centre's upper or lower one.
    middle, level = WIDTH // 2, y + NODE_HEIGHT // 2
    side, bend = f"{x if is_right else NODE_WIDTH},{level}", f"{middle},{level}"
    if link.is_outward:
        return Node(other, link, x, y, f"M{middle},{centre_y + NODE_HEIGHT} C{bend} {bend} {side}")
    return Node(other, link, x, y, f"M{side} C{bend} {bend} {middle},{centre_y}")
