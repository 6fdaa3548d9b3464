"""`make wheels`: on every supported machine, each package that Prism installs has a wheel.

It checks the pins of constraints.txt, which `make` installs. `uv tool` and pipx take the newest
versions that pyproject.toml allows, and would try to compile one that has no wheel. `--newest`
checks those instead. Any release can change its answer, so it is no part of CI.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from scripts.platforms import OLDEST_GLIBC, Target, oldest_targets

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
_WHEELS_ONLY = "--only-binary=:all:"
# Found before any thread starts, since `sysconfig` is not safe to fill from two.
_UV = find_uv_bin()


def resolve(target: Target, *words: str | Path, requirements: Sequence[str] = ()) -> list[str]:
    """The versions that the target would install, each as `name==version`."""
    system = "apple-darwin" if target.macos else "manylinux_{}_{}".format(*OLDEST_GLIBC)
    command = [_UV, "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += [f"--python={sys.executable}", f"--python-version={target.python}"]
    return subprocess.run(
        [*command, f"--python-platform={target.processor}-{system}", *words],
        input="\n".join(requirements),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{target.macos}.0"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.split()


def check_pins(target: Target, constraints: Path) -> str | None:
    needed = resolve(target, PROJECT, "--extra=dev", f"--constraints={constraints}", _WHEELS_ONLY)
    pinned = {line.partition(" ")[0] for line in constraints.read_text().splitlines()}
    if unpinned := sorted(set(needed) - pinned):
        return f"Not pinned: {', '.join(unpinned)}. Run `make constraints`."
    return None


def check_newest(target: Target) -> None:
    resolve(target, "-", "--no-deps", _WHEELS_ONLY, requirements=resolve(target, PROJECT))


def fault_of(check: Callable[[Target], str | None], target: Target) -> str | None:
    try:
        fault = check(target)
    except subprocess.CalledProcessError as error:
        fault = error.stderr.strip()
    return fault and f"{target}:\n{fault}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.check_wheels", description=__doc__)
    versions = parser.add_mutually_exclusive_group()
    versions.add_argument("--constraints", type=Path, default=PROJECT.with_name("constraints.txt"))
    versions.add_argument("--newest", action="store_true")
    given = parser.parse_args()
    check = check_newest if given.newest else partial(check_pins, constraints=given.constraints)
    targets = list(oldest_targets())
    with ThreadPoolExecutor(2) as threads:
        faults = list(filter(None, threads.map(partial(fault_of, check), targets)))
    if faults:
        sys.exit("\n\n".join(faults))
    print(f"Every package has a wheel for each of {len(targets)} kinds of machine.")


if __name__ == "__main__":
    main()
