from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from backup import transfers
from prism_core.caller import Caller
from prism_core.commands import PrismCommand
from prism_core.dispatch import InProcessServer
from prism_core.jobs import run_job
from prism_host.local.backups import BackupClient
from prism_host.local.calls import Server
from prism_host.local.progress import follow_job
from prism_host.local.upgrades import Options, carry_out, show_survey, take_survey
from prism_host.protocol.arguments import JsonObject


class Command(PrismCommand):
    help = "As `prism migrate`, in this process: it needs the database, and no web or worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["status", "plan", "apply"])
        parser.add_argument("--only", "--step", action="append", help="A step's id or kind.")
        parser.add_argument("--yes", "-y", action="store_true", help="Do not ask.")
        parser.add_argument("--dry-run", action="store_true", help="Work in scratch space.")
        parser.add_argument("--undo", action="store_true", help="Remove the export that it made.")
        parser.add_argument("--force", action="store_true", help="Go on past hand edits.")
        parser.add_argument("--json", action="store_true", help="Print JSON, for scripts.")

    def handle(self, *args: Any, action: str, **given: Any) -> None:
        if action != "apply":
            survey = take_survey(_connect)
            show_survey(survey, in_detail=action == "plan", as_json=given["json"])
        elif not carry_out(
            _connect,
            given["only"],
            Options(given["dry_run"], given["force"]),
            yes=given["yes"],
            undo=given["undo"],
            as_json=given["json"],
        ):
            raise CommandError("A step failed.")


def _connect() -> BackupClient:
    return BackupClient(InProcessServer(Caller.on_server("operator")), transfers, _run_here)


def _run_here(server: Server, answer: JsonObject) -> JsonObject:
    """Unless a worker was quicker."""
    if "job_id" in answer:
        run_job(answer["job_id"])
    return follow_job(server, answer)
