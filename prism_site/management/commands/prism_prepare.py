from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from backup import automatic, schema
from backup.first_format import upgrade_records
from memory.index.embedder import fetch_model
from prism_core.caller import Caller
from prism_core.database import hold_lock
from prism_core.services import tokens
from prism_host import __version__
from prism_host.local.files import write_atomically
from prism_host.protocol.errors import PrismError
from prism_site.preparation import check_connection


class Command(BaseCommand):
    help = "Get ready to serve: migrate, create the first operator, and fetch the embedding model."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            check_connection()
            # Several web processes may start at once.
            with hold_lock("prepare"):
                self.migrate()
                upgrade_records(Caller.on_server())
                self.store_secrets()
        except DatabaseError as error:
            raise CommandError(
                f"The database could not be prepared: {error}\n"
                "If PRISM_DATABASE_URL is set, check that it is reachable and has pgvector."
            ) from error
        except PrismError as error:
            raise CommandError(
                f"No backup could be made, so nothing was migrated. {error}"
            ) from None
        try:
            fetch_model()
        except PrismError as error:
            self.stderr.write(f"{error} Until then, recall goes by keyword alone.")

    def migrate(self) -> None:
        applied = schema.applied_steps()
        if unknown := schema.unknown_steps(applied):
            raise CommandError(
                f"This data is from a newer version of Prism than {__version__}, which does not "
                f"know the migration {unknown[0]}. Nothing was changed.\n"
                f"Upgrade Prism, or restore a backup from {settings.PRISM_HOME.backups} into a new "
                "PRISM_HOME."
            )
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if any(app in schema.APPS for app, _ in applied):
                self.stdout.write(
                    "Backing up before the upgrade. A very large store takes minutes."
                )
                self.stdout.flush()
                self.stdout.write(f"Backed up to {automatic.back_up(automatic.BEFORE_UPGRADE)}")
            self.stdout.write("Applying migrations")
            call_command("migrate", verbosity=0)

    def store_secrets(self) -> None:
        home = settings.PRISM_HOME
        if not home.secret_key_file.exists():
            write_atomically(home.secret_key_file, settings.SECRET_KEY.encode(), private=True)
        tokens.provide_operator_token()
