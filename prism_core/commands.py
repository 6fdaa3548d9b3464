"""What the apps' management commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import BaseCommand, CommandError
from rich.progress import Progress

from prism_host.local.terminal import notices
from prism_host.protocol.errors import PrismError


class PrismCommand(BaseCommand):
    """Ends on a `PrismError` with its message and hint, and no traceback."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except PrismError as error:
            raise CommandError(str(error)) from error


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Gives a function that takes what a job's `report` does."""
    with Progress(console=notices, transient=True, disable=not notices.is_terminal) as bar:
        task = bar.add_task(title, total=None)

        def report(done: int, total: int, step: str = title) -> None:
            bar.update(task, completed=done, total=total, description=step)

        yield report
