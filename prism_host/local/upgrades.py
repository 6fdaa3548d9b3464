"""The steps of `prism migrate`: finding them, which writes nothing, and carrying them out."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args

import typer

from prism_host.local.backups import AUTHORITY, BackupClient, describe_export, describe_parity
from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts import instructions
from prism_host.local.checkouts.flow import folder_lock
from prism_host.local.checkouts.identity import folders_of
from prism_host.local.editors import check_wiring
from prism_host.local.editors.connection import TRUST_IN_CODEX, plan_connection
from prism_host.local.editors.known import Target
from prism_host.local.export_folder import remove_export
from prism_host.local.files import naming_disk_failures, write_atomically
from prism_host.local.home import Home
from prism_host.local.terminal import notify, print_json, say
from prism_host.protocol.arguments import JsonObject, suggest
from prism_host.protocol.errors import InvalidError, PrismError
from prism_host.protocol.exports import MANIFEST
from prism_host.protocol.projects import KnownProject

Kind = Literal["editor_config", "instruction_files", "substrate_export"]
# Opens the way to the server, or raises if it is down.
Connect = Callable[[], BackupClient]

_MOST_PROJECTS = 1000


@dataclass(frozen=True)
class Outcome:
    ok: bool
    lines: list[str]
    details: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    force: bool = False


@dataclass(frozen=True)
class Step:
    id: str
    kind: Kind
    reason: str
    # What applying it would do, line by line.
    actions: list[str]
    apply: Callable[[Options], Outcome]

    def as_json(self) -> JsonObject:
        return {"id": self.id, "kind": self.kind, "reason": self.reason, "actions": self.actions}


@dataclass
class Survey:
    steps: list[Step] = field(default_factory=list)
    # What a person should know, and no step can mend.
    notes: list[str] = field(default_factory=list)
    # False if the server did not answer, so that steps may be missing.
    is_whole: bool = True


def take_survey(connect: Connect) -> Survey:
    survey, working_folder = Survey(), WorkingFolder.of_person()
    _survey_editors(survey, working_folder)
    try:
        backups = connect()
        _survey_instructions(survey, backups.server, working_folder)
        backups.server.call("prism_require_role", {"role": "operator"})
        ExportStep.of(Home.from_environment()).survey(survey, backups)
    except PrismError as error:
        survey.notes.append(f"Not everything was checked. {error}")
        survey.is_whole = error.code == "forbidden"
    return survey


def show_survey(survey: Survey, *, in_detail: bool, as_json: bool) -> None:
    if as_json:
        print_json({"steps": [step.as_json() for step in survey.steps], "notes": survey.notes})
        return
    for step in survey.steps:
        say(f"{step.id} is pending. {step.reason}", "bold")
        for action in step.actions if in_detail else ():
            say(f"  {action}")
    if not survey.steps and survey.is_whole:
        say("Nothing to do: all is up to date.")
    for note in survey.notes:
        notify(note)


def carry_out(
    connect: Connect,
    only: Sequence[str] | None,
    options: Options,
    *,
    yes: bool,
    undo: bool,
    as_json: bool,
) -> bool:
    """Returns whether all went well. `only=None` means every step, and an empty one none."""
    survey = Survey([_undoing_step()]) if undo else take_survey(connect)
    if only is not None:
        survey.steps = _select_steps(survey.steps, only)
    if not as_json and only is not None and not survey.steps:
        say("No pending step was selected, so nothing was done.")
    elif not as_json:
        show_survey(survey, in_detail=True, as_json=False)
    if survey.steps and not yes and not options.dry_run:
        _ask()
    outcomes = []
    for step in survey.steps:
        outcome = _attempt(partial(step.apply, options))
        outcomes.append({"id": step.id, "kind": step.kind} | asdict(outcome))
        for line in () if as_json else outcome.lines:
            say(line, "" if outcome.ok else "red")
    if as_json:
        print_json({"steps": outcomes, "dry_run": options.dry_run, "notes": survey.notes})
    return survey.is_whole and all(outcome["ok"] for outcome in outcomes)


def _undoing_step() -> Step:
    step = ExportStep.of(Home.from_environment())
    action = f"Remove the files that Prism wrote in {step.folder}"
    return Step("undo", "substrate_export", "It takes back the export.", [action], step.undo)


def _select_steps(steps: list[Step], only: Sequence[str]) -> list[Step]:
    names = {name.strip() for listed in only for name in listed.split(",")} - {""}
    for name in names:
        if name.partition(":")[0] not in get_args(Kind):
            raise InvalidError(
                "unknown_step", f"There is no step {name!r}.", suggest(name, get_args(Kind))
            )
    return [step for step in steps if names & {step.id, step.kind}]


def _ask() -> None:
    try:
        typer.confirm("Apply?", abort=True, err=True)
    except typer.Abort:
        raise InvalidError(
            "not_confirmed", "Nothing was applied.", "Answer yes, or add --yes."
        ) from None


def _attempt(work: Callable[[], Outcome]) -> Outcome:
    """One step's failure does not hold back the others."""
    try:
        return work()
    except PrismError as error:
        return Outcome(False, [f"Failed: {error.message}", error.hint], error.as_json())


def _survey_editors(survey: Survey, working_folder: WorkingFolder) -> None:
    for wiring in check_wiring(working_folder.path):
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


def _survey_instructions(survey: Survey, server: Server, working_folder: WorkingFolder) -> None:
    for status in server.call("prism_status", {"limit": _MOST_PROJECTS})["items"]:
        project = KnownProject.model_validate(status)
        for folder in filter(Path.is_dir, folders_of(project, working_folder)):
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
    lines = [TRUST_IN_CODEX] if target.client == "codex" and target.hooks_file else []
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


@dataclass(frozen=True)
class ExportStep:
    """Where the step writes. The marker comes last, so an interrupted step is still pending."""

    folder: Path
    backup: Path
    marker: Path

    @classmethod
    def of(cls, home: Home) -> "ExportStep":
        backup = home.backups / f"substrate-export-{home.key}.prism-backup"
        return cls(home.export, backup, home.path / "substrate-export.json")

    def last_applied(self) -> JsonObject:
        with suppress(OSError, ValueError, TypeError):
            if (self.folder / MANIFEST).exists():
                return dict(json.loads(self.marker.read_bytes()))
        return {}

    def survey(self, survey: Survey, backups: BackupClient) -> None:
        last = self.last_applied()
        if differences := last.get("differences"):
            survey.notes.append(
                f"The last substrate_export failed its parity check, with {differences} "
                "difference(s). `prism index parity` lists them."
            )
        fingerprint = backups.server.call("prism_fingerprint", {})["fingerprint"]
        if fingerprint and fingerprint != last.get("fingerprint"):
            step = Step(
                "substrate_export",
                "substrate_export",
                "The content has changed since the last export."
                if last
                else "There is no export yet.",
                [
                    f"Write a verified backup to {self.backup}",
                    f"Export Markdown to {self.folder}",
                    "Rebuild it in a scratch database, and check parity",
                ],
                lambda options: self._apply(backups, options),
            )
            survey.steps.append(step)

    def undo(self, options: Options) -> Outcome:
        """The backup stays: it may be the only copy of what has been lost since."""
        if not self.marker.exists() and not self.folder.exists():
            return Outcome(True, ["There is no export to undo."])
        removed = remove_export(self.folder, force=options.force, dry_run=options.dry_run)
        if options.dry_run:
            return Outcome(True, [f"Would remove {removed.removed:,} files from {self.folder}."])
        with naming_disk_failures():
            self.marker.unlink(missing_ok=True)
        lines = [f"Removed {removed.removed:,} files from {self.folder}. {self.backup} stays."]
        if removed.copies:
            lines.append(f"The files that were edited by hand are kept in {removed.copies}.")
        return Outcome(True, lines)

    def _apply(self, backups: BackupClient, options: Options) -> Outcome:
        if not options.dry_run:
            return self._run(backups, force=options.force)
        with naming_disk_failures(), TemporaryDirectory(prefix="prism-dry-run-") as name:
            scratch = Path(name).resolve()
            rehearsal = ExportStep(scratch / "export", scratch / "backup", scratch / "marker")
            outcome = rehearsal._run(backups, force=False)
        return Outcome(outcome.ok, [*outcome.lines, "All of that was discarded."], outcome.details)

    def _run(self, backups: BackupClient, *, force: bool) -> Outcome:
        backup = backups.back_up(self.backup)
        exported = backups.export_home(self.folder, force=force)
        parity = backups.check_parity()
        marker = {"fingerprint": exported["fingerprint"], "differences": len(parity["differences"])}
        with naming_disk_failures():
            write_atomically(self.marker, json.dumps(marker).encode())
        lines = [f"Wrote and verified the backup {self.backup}.", *describe_export(exported)]
        return Outcome(
            not parity["differences"],
            [*lines, *describe_parity(parity), AUTHORITY],
            {"backup": backup, "export": exported, "parity": parity},
        )
