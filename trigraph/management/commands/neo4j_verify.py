from typing import Any

from django.core.management import CommandError

from prism_core.caller import Caller
from prism_core.commands import PrismCommand
from prism_host.local.progress import progress_bar
from trigraph.neo4j import operations


class Command(PrismCommand):
    help = "Compare the copy in Neo4j with PostgreSQL. Exits with 1 if they differ."

    def handle(self, *args: Any, **options: Any) -> None:
        with progress_bar("Comparing") as progress:
            verified = operations.verify(Caller.on_server(), progress)
        for difference in verified.differences:
            self.stdout.write(difference)
        if not verified.ok:
            raise CommandError(
                f"Differences: {verified.total_differences:,}. Run `manage.py neo4j_rebuild`."
            )
        self.stdout.write(f"Neo4j matches PostgreSQL. Entities compared: {verified.entities:,}.")
