"""What the apps' management commands share."""

from typing import Any

from django.core.management import BaseCommand, CommandError

from prism_host.protocol.errors import PrismError


class PrismCommand(BaseCommand):
    """Ends on a `PrismError` with its message and hint, and no traceback."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except PrismError as error:
            raise CommandError(str(error)) from error
