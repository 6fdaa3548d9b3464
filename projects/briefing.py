"""What an agent is told as it enters a project, within a fixed size."""

import json
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict

from prism_core.caller import Caller, Role
from prism_core.schemas import Name, Result
from prism_host.protocol.arguments import Arguments, JsonObject
from prism_host.protocol.projects import Folder
from projects import hooks, presence, selectors
from projects.models import Project
from projects.presence import enter_project

MOST_CHARACTERS = 3000
# ORG.md is the person's own rule book, so it has room of its own.
_ORG_CHARACTERS = 2500
# When the briefing is trimmed, these keep this many times the room of any other part.
_SHARES = {"pinned": 4, "last_wrap": 3, "rules_reminders": 3}

# Cut short, these would mislead instead of saying less.
_KEPT_WHOLE = {
    "pid",
    "id",
    "label",
    "identity",
    "project_dir",
    "suggested_bootstrap",
    "totals",
    "provenance",
}
# Many short items tell more than a few long ones.
_SHORTENED_FIRST = ("changes", "doubted", "todos", "decisions", "plans", "retros")
_SHORT_TEXT = 80
_SHORTEST_CUT = 40
_FEWEST_CHARACTERS = 20
_MOST_NAMES = 20


class Suggestion(Arguments):
    name: str
    project_dir: str
    reason: str


class BriefingRequest(Arguments):
    """What the host found on its disk."""

    pid: Name | None = None
    identity: Name | None = None
    project_dir: Folder | None = None
    branch: str | None = None
    org_rules: str | None = None
    reminders: list[str] = []
    suggested_bootstrap: Suggestion | None = None


class Briefing(Result):
    model_config = ConfigDict(extra="allow")

    pid: str | None = None
    name: str | None = None
    project_dir: str | None = None
    identity: str | None
    needs_identity: bool
    personas: list[str] = []
    suggested_bootstrap: Suggestion | None = None
    # In the order in which an agent needs them.
    pinned: list[JsonObject] = []
    last_wrap: JsonObject | None = None
    changes: list[JsonObject] = []
    checkpoint: JsonObject | None = None
    doubted: list[JsonObject] = []
    org_rules: str | None = None
    rules_reminders: list[str]
    warnings: list[str] = []
    todos: list[JsonObject] = []
    decisions: list[JsonObject] = []
    plans: list[JsonObject] = []
    retros: list[JsonObject] = []


def brief(caller: Caller, request: BriefingRequest) -> Briefing:
    identity = request.identity or caller.origin.identity
    if request.pid:
        origin = replace(caller.origin, branch=request.branch or caller.origin.branch)
        project = selectors.get_project(caller, request.pid)
        parts = _about(replace(caller, origin=origin), project, identity, request)
    else:
        parts = _outside_any_project(caller, request.suggested_bootstrap)
    whole = Briefing.model_validate({"identity": identity, "needs_identity": not identity} | parts)
    rules = fit({"org_rules": whole.org_rules}, _ORG_CHARACTERS)
    rest = whole.as_json() | {"org_rules": None}
    if _size(rest) > MOST_CHARACTERS:
        rest |= {name: list(map(_shortened, rest[name])) for name in _SHORTENED_FIRST}
    return Briefing.model_validate(fit(rest, MOST_CHARACTERS) | rules)


def fit(briefing: JsonObject, characters: int) -> JsonObject:
    """Trim whichever part is largest until the whole fits, so that no part crowds out another."""
    while _size(briefing) > characters and (smaller := _trim(briefing)) != briefing:
        briefing = smaller
    return briefing


def _about(
    caller: Caller, project: Project, identity: str | None, request: BriefingRequest
) -> JsonObject:
    if identity and caller.has_role(Role.AGENT):
        enter_project(caller, project, identity)
    reminders = [line for lines in hooks.briefing_reminders(caller, project) for line in lines]
    parts: JsonObject = {
        "pid": project.pid,
        "name": project.name,
        "project_dir": request.project_dir,
        "personas": list(project.personas.values_list("name", flat=True)[:_MOST_NAMES]),
        "org_rules": request.org_rules,
        "rules_reminders": request.reminders + reminders,
        "warnings": _namesakes_elsewhere(caller, identity) if identity else [],
    }
    for section in hooks.briefing_sections(caller, project):
        parts |= section
    return parts


def _outside_any_project(caller: Caller, suggestion: Suggestion | None) -> JsonObject:
    reminder = (
        "Ask the person before you call bootstrap_project with suggested_bootstrap."
        if suggestion
        else "No project is open. To enter one, call prism_start with its name as pid."
    )
    names = selectors.visible_projects(caller).values_list("name", flat=True)
    return {
        "suggested_bootstrap": suggestion,
        "rules_reminders": [reminder, 'Without a PID, ask "personal notes or inbox?" to store.'],
        "projects": list(names[:_MOST_NAMES]),
    }


def _namesakes_elsewhere(caller: Caller, identity: str) -> list[str]:
    pids = set(selectors.visible_projects(caller).values_list("pid", flat=True))
    return [
        f"{other.identity} is also online on {other.machine}, in {other.pid}."
        for other in presence.online(pids)
        if other.identity.casefold() == identity.casefold()
        and other.machine != caller.origin.machine
    ]


def _shortened(item: JsonObject) -> JsonObject:
    text = item.get("text", "")
    return item | {"text": text[:_SHORT_TEXT] + "..."} if len(text) > _SHORT_TEXT else item


def _trim(value: Any) -> Any:
    """A little less of the value, or the same if nothing more can go."""
    match value:
        case str() if len(value) > _FEWEST_CHARACTERS and _size(value) > _SHORTEST_CUT:
            return value[: len(value) * 3 // 4] + "..."
        case [only]:
            return [_trim(only)]
        case [*rest, _]:
            return rest
        case dict():
            for key in sorted(value, key=lambda key: -_size(value[key]) / _SHARES.get(key, 1)):
                if key not in _KEPT_WHOLE and (smaller := _trim(value[key])) != value[key]:
                    return value | {key: smaller}
    return value


def _size(value: Any) -> int:
    """As the wordiest client would spell it, with every other script escaped."""
    return len(json.dumps(value))
