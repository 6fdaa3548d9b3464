from typing import Any

from django.core.management import CommandParser

from prism_core.caller import Caller
from prism_core.commands import PrismCommand
from prism_host.local.progress import progress_bar
from trigraph.neo4j import operations


class Command(PrismCommand):
    help = "Copy the whole tri-graph to Neo4j afresh."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--take-over", action="store_true", help="Erase the copy of another database."
        )

    def handle(self, *args: Any, take_over: bool, **options: Any) -> None:
        with progress_bar("Copying") as progress:
            rebuilt = operations.rebuild(Caller.on_server(), progress, take_over=take_over)
        self.stdout.write(f"Entities copied to Neo4j: {rebuilt.entities:,}.")
