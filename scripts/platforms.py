"""The machines that Prism installs on. Run as a script, it refuses any other Python.

The Makefile runs it before anything is installed, so it must work on an old Python too.
"""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator
from typing import NamedTuple

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
OLDEST_MACOS = 13
OLDEST_GLIBC = (2, 28)
PROCESSORS = ("x86_64", "aarch64")


class Target(NamedTuple):
    python: str
    processor: str
    # The major version, or 0 for Linux.
    macos: int = 0

    def __str__(self) -> str:
        system = f"macOS {self.macos}" if self.macos else "Linux"
        return f"Python {self.python} on {system} ({self.processor})"

    @property
    def pythons(self) -> tuple[str, ...]:
        """Those that this machine can use. onnxruntime has no wheel for 3.14 on the other Macs."""
        is_recent = not self.macos or (self.macos >= 14 and self.processor == "aarch64")
        return PYTHONS if is_recent else PYTHONS[:-1]

    @property
    def refusal(self) -> str | None:
        if 0 < self.macos < OLDEST_MACOS:
            return f"Prism needs macOS {OLDEST_MACOS} or later. Here, use Docker Compose."
        if self.python not in self.pythons:
            return (
                f"Prism does not run with {self}. It needs Python {self.pythons[0]} to "
                f"{self.pythons[-1]}. Delete .venv if there is one, and name another Python: "
                "make run PYTHON=/path/to/python3.13"
            )
        return None


def oldest_targets() -> Iterator[Target]:
    """Each Python and processor, on the oldest systems that it runs on. Newer ones then do."""
    for python in PYTHONS:
        for processor in PROCESSORS:
            yield Target(python, processor)
            macs = (Target(python, processor, macos) for macos in (OLDEST_MACOS, OLDEST_MACOS + 1))
            yield from [mac for mac in macs if not mac.refusal][:1]


def this_machine() -> Target:
    return Target(
        ".".join(platform.python_version_tuple()[:2]),
        platform.machine().replace("arm64", "aarch64"),
        int(platform.mac_ver()[0].partition(".")[0] or 0),
    )


if __name__ == "__main__":
    sys.exit(this_machine().refusal)
