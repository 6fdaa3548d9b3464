"""An agent enters a folder: which project is it, and what should the agent know?"""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts import copies, identity, instructions, repository
from prism_host.local.checkouts.allowlist import is_foreign, may_reach, resolve
from prism_host.local.checkouts.flow import Call, flow
from prism_host.local.checkouts.identity import folders_of
from prism_host.local.checkouts.repository import changed_files
from prism_host.local.git import ask_git, read_head
from prism_host.local.home import machine_name, org_rules, project_root
from prism_host.local.locate import find_root, is_folder
from prism_host.local.snapshots.freshness import check_imports
from prism_host.local.verbs import anchors
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, NotFoundError
from prism_host.protocol.projects import KnownProject, StartArguments, Survey, check_project_name

_MARKS = (".git", "AGENTS.md", "CLAUDE.md")


@flow(StartArguments)
def start(call: Call, args: StartArguments) -> JsonObject:
    survey = _survey(call.working_folder, args.project_dir)
    project = identity.resolve(call.server, args.pid, survey)
    request: JsonObject = {"identity": args.identity}
    if project is None:
        suggestion = _suggest_bootstrap(args, survey)
        return call.server.call("prism_briefing", request | {"suggested_bootstrap": suggestion})
    if survey and survey.claimed_pid == project.pid and args.pid in (None, project.pid):
        try:
            copies.require_no_copy(call.server, Path(survey.project_dir), project.pid)
        except ConflictError as question:
            suggestion = {
                "name": survey.name,
                "project_dir": survey.project_dir,
                "reason": str(question),
            }
            return call.server.call("prism_briefing", request | {"suggested_bootstrap": suggestion})

    here = Path(survey.project_dir) if survey and survey.is_seen else call.working_folder.path
    folders = filter(is_folder, folders_of(project, replace(call.working_folder, path=here)))
    folder = next((each for each in folders if may_reach(call.working_folder, each)), None)
    request |= {
        "pid": project.pid,
        "org_rules": org_rules(),
        "reminders": _remind(project, folder)
        + check_imports(call.server, call.working_folder, project, folder),
    }
    if folder is None:
        return call.server.call("prism_briefing", request)
    seconds = call.working_folder.seconds_for_code
    checked = anchors.check_for_briefing(call.server, folder, project.pid, seconds)
    request |= {"project_dir": str(folder), "branch": read_head(folder).branch}
    briefing = call.server.call("prism_briefing", request)
    anchors.show_in_briefing(briefing, checked)
    return briefing


def _survey(working_folder: WorkingFolder, named: str | None) -> Survey | None:
    if named and (
        is_foreign(named) or not may_reach(working_folder, resolve(working_folder, named))
    ):
        name = PureWindowsPath(named).name[:200].strip() or "project"
        return Survey(name=name, project_dir=named, is_seen=False)
    folder = resolve(working_folder, named or ".")
    folder = find_root(folder) or folder
    if folder in (project_root(), Path.home().resolve(), folder.parent):
        return None
    return repository.survey(folder, folder.name)


def _suggest_bootstrap(args: StartArguments, survey: Survey | None) -> JsonObject | None:
    if args.pid and not (survey and args.pid.upper() == survey.claimed_pid):
        is_here = survey and (args.project_dir or survey.name == args.pid)
        return {
            "name": _new_name(args.pid),
            "project_dir": survey.project_dir
            if survey and is_here
            else str(project_root() / args.pid),
            "reason": "No project has this name. prism_status lists those that exist.",
        }
    if survey and (reason := _why_a_project(survey)):
        return {"name": survey.name, "project_dir": survey.project_dir, "reason": reason}
    return None


def _why_a_project(survey: Survey) -> str | None:
    if not survey.is_seen:
        return "No project is known to be in this folder, which Prism may not look into from here."
    if survey.claimed_pid:
        return f"The folder names {survey.claimed_pid}, which is not a project on this server."
    marks = [mark for mark in _MARKS if Path(survey.project_dir, mark).exists()]
    return f"The folder has {' and '.join(marks)}, but no PID." if marks else None


def _new_name(reference: str) -> str:
    with suppress(ValueError):
        return check_project_name(reference)
    raise NotFoundError(
        "project_not_found",
        f"There is no project {reference!r}.",
        "prism_status lists the projects.",
    )


def _remind(project: KnownProject, folder: Path | None) -> list[str]:
    if folder is None:
        return [f"It has no folder on {machine_name()}: prism_clone or bootstrap_project adds one."]
    pending = instructions.sync(project, folder, dry_run=True)
    stale = [f"{name} is out of sync: call prism_sync_bios." for name in pending.synced]
    return stale + [f"{name} is out of sync. {why}" for name, why in pending.reasons.items()]


_MOST_COMMITS = 20
_MOST_FILES = 50


def describe_work(folder: Path) -> JsonObject:
    """The arguments of `prism_checkpoint`, which keeps only what is new."""
    names = changed_files(folder)
    commits = ask_git(folder, "log", f"-{_MOST_COMMITS}", "--format=%H %<(120,trunc)%s")
    changed_at = max((_modified(folder / name) for name in names), default=0)
    return {
        "commits": [_storable(line.strip()) for line in commits.split("\n") if line],
        "changed_files": [_storable(name) for name in names[:_MOST_FILES]],
        "changed_at": datetime.fromtimestamp(changed_at, UTC).isoformat(),
    }


def _modified(path: Path) -> float:
    """For a deleted file, that is when its folder last changed."""
    return next(each for each in (path, *path.parents) if each.exists()).stat().st_mtime


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
