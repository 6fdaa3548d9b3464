"""What the import commands share. They do the work in their own process, and need no worker."""

from argparse import ArgumentParser
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings

from migration import plans, selectors, services
from migration.models import Plan
from migration.schemas import Preview, Undone
from prism_core.caller import Caller
from prism_core.commands import PrismCommand
from prism_core.dispatch import InProcessServer
from prism_core.schemas import PageArguments
from prism_host.launcher import running_url
from prism_host.local.calls import WorkingFolder
from prism_host.local.locate import find_pid
from prism_host.local.previews import offer, print_undone
from prism_host.local.progress import progress_bar
from prism_host.local.terminal import notices
from prism_host.local.verbs.imports import snapshot_of
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.snapshots import Method
from projects.selectors import get_project


class ImportCommand(PrismCommand):
    """Previews, asks, and applies. A subclass makes the plan."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--pid", help="A project's PID or name. Default: the folder's project.")
        parser.add_argument("--yes", "-y", action="store_true", help="Apply without asking.")
        parser.add_argument("--dry-run", action="store_true", help="Only preview.")
        parser.add_argument("--json", action="store_true", help="Print JSON, for scripts.")
        parser.add_argument("--undo", metavar="PLAN", type=UUID, help="Take an import back.")

    def make_plan(self, caller: Caller, options: dict[str, Any]) -> Plan:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        url = running_url(settings.PRISM_HOME) or ""
        caller = replace(Caller.on_server("operator"), base_url=url)
        if options["undo"]:
            plan = selectors.get_plan(caller, options["undo"])
            print_undone(Undone.of(plan, plans.undo_plan(caller, plan)).as_json())
            return
        with notices.status("Reading"):
            plan = self.make_plan(caller, options)
        follow = options.get("follow", False)
        offer(
            _present(caller, plan),
            partial(_apply, caller, plan, follow=follow),
            yes=options["yes"],
            dry_run=options["dry_run"],
            follow=follow,
            as_json=options["json"],
        )


class FilesCommand(ImportCommand):
    method: Method

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", nargs="?", help="Default: the project's folder.")
        parser.add_argument("--follow", action="store_true", help="Keep it up to date.")

    def make_plan(self, caller: Caller, options: dict[str, Any]) -> Plan:
        working_folder, path = WorkingFolder.of_person(), options["path"]
        pid = options["pid"] or find_pid(Path(path).resolve() if path else working_folder.path)
        pid, snapshot = snapshot_of(InProcessServer(caller), working_folder, pid, self.method, path)
        return services.plan_snapshot(caller, get_project(caller, pid), snapshot, dry_run=True)


def _apply(caller: Caller, plan: Plan, *, follow: bool) -> JsonObject:
    with progress_bar("Starting") as report:
        services.apply_plan(caller, plan, report, follow=follow)
    return _present(caller, plan)


def _present(caller: Caller, plan: Plan) -> JsonObject:
    return Preview.of(caller, plan, PageArguments(limit=1000)).as_json()
