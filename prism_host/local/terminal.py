"""Printing for people and for scripts. Stored text is never markup or a terminal command."""

import codecs
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from prism_host.protocol.errors import PrismError
from prism_host.protocol.health import Check

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
PidOption = Annotated[
    str | None, typer.Option(help="A project's PID or name. Default: this folder's project.")
]

console = Console(markup=False, emoji=False, highlight=False)
# Progress, warnings and errors, so that standard output can be piped.
notices = Console(markup=False, emoji=False, highlight=False, stderr=True)

# Control characters but tab and newline, overrides of text direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(value: object, style: str = "") -> Text:
    """Any value as inert text. Everything that a user or a server wrote goes through here."""
    return Text(_UNPRINTABLE.sub("\ufffd", str(value).replace("\r\n", "\n")), style)


def say(message: object, style: str = "") -> None:
    """One line on standard output, unwrapped so that a link or a path can be copied."""
    console.print(plain(message, style), soft_wrap=True)


def notify(message: object, style: str = "yellow") -> None:
    notices.print(plain(message, style), soft_wrap=True)


def print_error(error: PrismError) -> None:
    notify(f"Error: {error.message}", "bold red")
    notify(error.hint, "")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def print_checks(checks: Iterable[Check]) -> None:
    for check in checks:
        mark, style = ("ok  ", "") if check.ok else ("FAIL", "bold red")
        say(f"{mark}  {check.name}: {check.detail}", style)
        if check.hint:
            say(f"      {check.hint}")


def print_json(answer: object) -> None:
    # ASCII reads the same as JSON's UTF-8 and in the terminal's own encoding.
    is_utf8 = codecs.lookup(sys.stdout.encoding).name == "utf-8"
    text = json.dumps(answer, indent=2, ensure_ascii=not is_utf8)
    escaped = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    sys.stdout.buffer.write(f"{escaped}\n".encode())
    sys.stdout.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(plain("" if cell is None else cell) for cell in row))
    # In a pipe, each row stays on one line, for grep.
    (console if console.is_terminal else Console(width=10_000)).print(table)
