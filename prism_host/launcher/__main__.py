"""A detached supervisor. It reports once on standard output, as JSON: its address or its error."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from prism_host.launcher.processes import open_log
from prism_host.launcher.supervisor import Supervisor
from prism_host.local.home import Home
from prism_host.protocol.errors import PrismError


def main() -> None:
    # No longer the launcher's descendant, it survives an editor that kills its bridge's family.
    if os.fork():
        return
    home = Home.from_environment()

    def on_ready(url: str) -> None:
        _report({"url": url})
        # Letting go of the launcher's streams is what ends its wait.
        with open_log(home.supervisor_log) as log:
            for stream in (sys.stderr, sys.stdout):
                os.dup2(log.fileno(), stream.fileno())

    try:
        Supervisor(home, **json.loads(sys.argv[1])).run(on_ready)
    except PrismError as error:
        _report(error.as_json() | {"status": error.status})


def _report(outcome: dict[str, Any]) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(outcome).encode())


if __name__ == "__main__":
    main()
