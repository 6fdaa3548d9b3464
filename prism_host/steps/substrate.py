"""The `substrate_export` step: back up, export and check. It only reads the live data."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from prism_host.archive.folder import remove_export
from prism_host.archive.layout import MANIFEST
from prism_host.archive.operations import Archivist
from prism_host.archive.wording import AUTHORITY, describe_export, describe_parity
from prism_host.contract.arguments import JsonObject
from prism_host.files import naming_disk_failures, write_atomically
from prism_host.home import Home
from prism_host.steps.step import Options, Outcome, Step, Survey


@dataclass(frozen=True)
class Substrate:
    """Where the step writes. The marker comes last, so an interrupted step is still pending."""

    folder: Path
    backup: Path
    marker: Path

    @classmethod
    def of(cls, home: Home) -> "Substrate":
        backup = home.backups / f"substrate-export-{home.key}.prism-backup"
        return cls((home.path / "export").resolve(), backup, home.path / "substrate-export.json")

    def last_applied(self) -> JsonObject:
        with suppress(OSError, ValueError, TypeError):
            if (self.folder / MANIFEST).exists():
                return dict(json.loads(self.marker.read_bytes()))
        return {}

    def survey(self, survey: Survey, archivist: Archivist) -> None:
        last = self.last_applied()
        if differences := last.get("differences"):
            survey.notes.append(
                f"The last substrate_export failed its parity check, with {differences} "
                "difference(s). `prism index parity` lists them."
            )
        fingerprint = archivist.server.call("prism_fingerprint", {})["fingerprint"]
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
                lambda options: self._apply(archivist, options),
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

    def _apply(self, archivist: Archivist, options: Options) -> Outcome:
        if not options.dry_run:
            return self._run(archivist, force=options.force)
        with naming_disk_failures(), TemporaryDirectory(prefix="prism-dry-run-") as name:
            scratch = Path(name).resolve()
            rehearsal = Substrate(scratch / "export", scratch / "backup", scratch / "marker")
            outcome = rehearsal._run(archivist, force=False)
        return Outcome(outcome.ok, [*outcome.lines, "All of that was discarded."], outcome.details)

    def _run(self, archivist: Archivist, *, force: bool) -> Outcome:
        backup = archivist.back_up(self.backup)
        exported = archivist.export_home(self.folder, force=force)
        parity = archivist.check_parity()
        marker = {"fingerprint": exported["fingerprint"], "differences": len(parity["differences"])}
        with naming_disk_failures():
            write_atomically(self.marker, json.dumps(marker).encode())
        lines = [f"Wrote and verified the backup {self.backup}.", *describe_export(exported)]
        return Outcome(
            not parity["differences"],
            [*lines, *describe_parity(parity), AUTHORITY],
            {"backup": backup, "export": exported, "parity": parity},
        )
