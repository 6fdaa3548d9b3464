"""`prism_why` in a checkout, which knows the path's commits and former names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from os.path import lexists
from pathlib import Path

from prism_host.local.calls import Server, WorkingFolder, split_options
from prism_host.local.checkouts.allowlist import resolve
from prism_host.local.checkouts.identity import folder_of, look_up
from prism_host.local.code.lineage import Commit, Lineage, trace
from prism_host.local.code.trees import Checkout, OutOfTimeError
from prism_host.local.locate import find_root, pid_of
from prism_host.local.verbs import anchors
from prism_host.protocol.anchors import Anchoring
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import NotFoundError, UnavailableError
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.snapshots import spell
from prism_host.protocol.stories import PathName, WhyArguments, checked_name

_SECONDS_FOR_HISTORY = 30
# A record and a commit that are further apart are not taken for one piece of work.
_ONE_SITTING = timedelta(hours=12)
_MOST_COMMITS_A_RECORD = 3
_MOST_OTHER_COMMITS = 5
_MOST_FORMER_PATHS = 10


def prism_why(server: Server, working_folder: WorkingFolder, arguments: JsonObject) -> JsonObject:
    args = WhyArguments.parse(split_options(arguments)[1])
    project = look_up(server, args.pid)
    try:
        root = folder_of(project, working_folder)
    except NotFoundError:
        return server.call("prism_why", args.model_dump())
    lineage = _lineage(root, _from_top(working_folder, root, args.path))
    asked: JsonObject = {
        "pid": project.pid,
        "names": [each.model_dump(mode="json") for each in lineage.names],
    }
    waiting = server.call("prism_story", asked | {"action": "unanchored"})
    claims = {each["id"]: each["claims"] for each in waiting["items"]}
    found = anchors.anchor_stored(
        server, root, project.pid, claims, working_folder.seconds_for_code
    )
    also = [id_ for id_, each in found.items() if _is_about(each, lineage.names)]
    story = server.call(
        "prism_story", asked | {"action": "tell", "also": also, "limit": args.limit}
    )
    if not (story["total"] or lineage.commits or lexists(root / story["path"])):
        raise NotFoundError(
            "path_not_found",
            f"There is no {story['path']} in {project.name}, in its history or in its memory.",
            "Check the path.",
        )
    anchors.finish(server, working_folder, "prism_why", {"detail": "brief"}, story)
    _add_history(story, lineage)
    if unchecked := waiting["total"] - len(found):
        story["unanchored"] = unchecked
    return story


def _from_top(working_folder: WorkingFolder, root: Path, path: str) -> str:
    """A relative path starts at the working folder or, if it is not there, at the top."""
    here = find_root(working_folder.path)
    full = resolve(working_folder, path)
    is_outside = not here or pid_of(here) != pid_of(root)
    if is_outside or (not lexists(full) and lexists(root / path)):
        full = resolve(replace(working_folder, path=root), path)
    return checked_name(spell(full, root) if full.is_relative_to(root) else str(full)).path


def _lineage(root: Path, path: str) -> Lineage:
    try:
        return trace(Checkout(root, _SECONDS_FOR_HISTORY), path)
    except OutOfTimeError:
        raise UnavailableError(
            "history_too_long",
            f"git took too long to trace {path}.",
            "Name a smaller folder, or one file.",
        ) from None


def _is_about(anchoring: Anchoring, names: Sequence[PathName]) -> bool:
    paths = [path for each in anchoring.anchors if each.is_specific for path in each.paths]
    return any(name.covers(path, anchoring.found_at) for name in names for path in paths)


def _add_history(story: JsonObject, lineage: Lineage) -> None:
    commits = sorted(lineage.commits.values(), key=lambda each: each.at, reverse=True)
    told = set()
    for item in story["items"]:
        if own := _commits_of(item, item.pop("commit", None), commits):
            item["commits"] = list(map(_shown, own))
            told.update(own)
    others = [each for each in commits if each not in told]
    story["other_commits"] = list(map(_shown, others[:_MOST_OTHER_COMMITS]))
    former = dict.fromkeys(each.path for each in lineage.names if each.path != story["path"])
    story["former_paths"] = list(former)[:_MOST_FORMER_PATHS]


def _commits_of(item: JsonObject, head: str | None, commits: Sequence[Commit]) -> list[Commit]:
    """Those that name the record, and the next after it, or else the one that it was written on."""
    label = re.compile(rf"\b{re.escape(item['label'].split()[0])}\b")
    own = {each for each in commits if label.search(each.subject)}
    if item["occurred_at"]:
        moment = datetime.fromisoformat(item["occurred_at"]).replace(microsecond=0)
        near = [each for each in commits if abs(each.at - moment) <= _ONE_SITTING]
        after = [each for each in near if each.at >= moment and each.id != head]
        own.update(after[-1:] or [each for each in near if each.id == head])
    return [each for each in commits if each in own][:_MOST_COMMITS_A_RECORD]


def _shown(commit: Commit) -> JsonObject:
    # A subject may be in any encoding, and goes to an agent as it is.
    subject = mask_secrets(commit.subject.encode(errors="replace").decode())[0][:120]
    return {"id": commit.id[:10], "at": commit.at.isoformat(), "subject": subject}
