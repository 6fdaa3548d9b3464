"""The `prism` program."""

import atexit
import gc
import io
import sys


def escape_unprintable_output() -> None:
    """A character that the terminal's encoding lacks is shown as its code, and fails nothing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    # By default Python collects so often that it takes a tenth of a command's start.
    gc.set_threshold(50_000)
    # And as it exits it would visit every object again.
    atexit.register(gc.freeze)
    escape_unprintable_output()
    words = sys.argv[1:]
    # An editor is waiting for these two, which start in a fraction of Typer's import time.
    if words[:1] == ["mcp"]:
        from prism_host.cli.bridge.command import serve

        serve(words[1:])
    elif words[:1] == ["hook"] and words[1:] not in (["-h"], ["--help"]):
        from prism_host.cli.hooks import run_hook

        run_hook(words[1:])
    else:
        from prism_host.cli.commands import run

        run(words)


if __name__ == "__main__":
    main()
