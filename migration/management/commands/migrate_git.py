from argparse import ArgumentParser
from typing import Any

from migration import services
from migration.management.base import ImportCommand
from migration.models import Plan
from prism_core.caller import Caller
from prism_core.dispatch import InProcessServer
from prism_host.local.calls import WorkingFolder
from prism_host.local.locate import find_pid
from prism_host.local.verbs.imports import MigrateGitArguments, history_of
from projects.selectors import get_project


class Command(ImportCommand):
    help = "Import a project's git tags and commits into the tri-graph, after a preview."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        pairs: dict[str, Any] = {"nargs": 2, "action": "append", "default": []}
        parser.add_argument(
            "--override", metavar=("TAG", "EVENT"), help="Correct an event type.", **pairs
        )
        parser.add_argument(
            "--alias", metavar=("ALIAS", "ENTITY"), help="Add a known alias.", **pairs
        )

    def make_plan(self, caller: Caller, options: dict[str, Any]) -> Plan:
        working_folder = WorkingFolder.of_person()
        args = MigrateGitArguments.parse(
            {"overrides": dict(options["override"]), "aliases": dict(options["alias"])}
        )
        pid = options["pid"] or find_pid(working_folder.path)
        pid, history = history_of(InProcessServer(caller), working_folder, pid)
        return services.plan_history(caller, get_project(caller, pid), history, args)
