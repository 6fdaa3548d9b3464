"""Files on this machine that have fallen behind: editors' configuration, and instruction files."""

from functools import partial
from pathlib import Path

from prism_host.contract.projects import KnownProject
from prism_host.editors import check_wiring
from prism_host.editors.connection import plan_connection
from prism_host.editors.known import Target
from prism_host.local import Place, Server
from prism_host.steps.step import Options, Outcome, Step, Survey
from prism_host.workspace import instructions
from prism_host.workspace.checkouts import folders_of
from prism_host.workspace.flow import folder_lock

_MOST_PROJECTS = 1000


def survey_editors(survey: Survey, place: Place) -> None:
    for wiring in check_wiring(place.folder):
        target = wiring.target
        if wiring.state == "unreadable":
            survey.notes.append(wiring.problem)
        elif wiring.state == "drifted" and (changes := plan_connection(target)):
            step = Step(
                f"editor_config:{target.client}",
                "editor_config",
                f"{target.file}: {wiring.problem}",
                [line for change in changes for line in (f"Edit {change.path}", *change.preview)],
                partial(_reconnect, target),
            )
            survey.steps.append(step)


def survey_instructions(survey: Survey, server: Server, place: Place) -> None:
    for status in server.call("prism_status", {"limit": _MOST_PROJECTS})["items"]:
        project = KnownProject.model_validate(status)
        for folder in filter(Path.is_dir, folders_of(project, place)):
            due = instructions.sync(project, folder, dry_run=True)
            survey.notes += [f"{folder / name}: {why}" for name, why in due.reasons.items()]
            if due.synced:
                step = Step(
                    f"instruction_files:{project.pid}",
                    "instruction_files",
                    f"{', '.join(due.synced)} in {folder}: behind the templates.",
                    [f"Rewrite Prism's part of {folder / name}" for name in due.synced],
                    partial(_sync, project, folder),
                )
                survey.steps.append(step)


def _reconnect(target: Target, options: Options) -> Outcome:
    lines = []
    for change in plan_connection(target):
        if options.dry_run:
            lines.append(f"Would edit {change.path}.")
        else:
            backup = change.apply()
            lines.append(
                f"Edited {change.path}." + (f" It was kept as {backup}." if backup else "")
            )
    return Outcome(True, lines)


def _sync(project: KnownProject, folder: Path, options: Options) -> Outcome:
    with folder_lock(folder):
        done = instructions.sync(project, folder, dry_run=options.dry_run)
    verb = "Would write" if options.dry_run else "Wrote"
    lines = [f"{verb} {folder / name}." for name in done.synced]
    return Outcome(bool(done.synced) or not done.blocked, lines + list(done.reasons.values()))
