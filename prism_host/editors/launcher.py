"""How a project's committed files start Prism, wherever each machine has installed it.

They look for `prism` first in one fixed folder, where `prism connect` keeps a script that knows
this machine's program and settings. Then they look on the editor's PATH, and where pipx installs.
"""

import os
import shlex
from pathlib import Path

from prism_host.editors.config import Change, UnusableConfigError
from prism_host.program import launch_command, launch_environment

_FOLDER = ".config/prism/bin"
# No braces, which the editors would take for variables of their own.
_SEARCH = f'PATH="$HOME/{_FOLDER}:$PATH:$HOME/.local/bin"'

IN_SHELL = f"{_SEARCH} prism"
COMMAND = ["sh", "-c", f'{_SEARCH}; exec prism "$@"', "prism"]


def script_file() -> Path:
    return Path.home() / _FOLDER / "prism"


def plan_script() -> Change | None:
    before, after = _read(), os.fsencode(_script())
    if before == after and os.access(script_file(), os.X_OK):
        return None
    preview = f"+ a script through which projects' entries run {shlex.join(launch_command())}"
    return Change(script_file(), before, after, (preview,), executable=True)


def drift() -> str:
    if not os.access(script_file(), os.X_OK):
        return f"It runs {script_file()}, which is missing."
    script = os.fsdecode(_read())
    # An editor that starts from this shell brings its PRISM_HOME along.
    has_home = f"{_home_line()}\n" in script or os.environ.get("PRISM_HOME")
    if not has_home or _last_line() not in script:
        return f"It runs {script_file()}, which starts another Prism."
    return ""


def _script() -> str:
    defaults = [
        f'    [ -n "${name}" ] || export {name}={shlex.quote(value)}'
        for name, value in launch_environment().items()
    ]
    lines = [
        "#!/bin/sh",
        "# `prism connect` rewrites this file. The editor's own environment comes first.",
        _home_line(),
        'if [ "${PRISM_HOME:-$prism_home}" = "$prism_home" ]; then',
        *defaults,
        "fi",
        _last_line(),
    ]
    return "\n".join(lines)


def _home_line() -> str:
    return f"prism_home={shlex.quote(launch_environment()['PRISM_HOME'])}"


def _last_line() -> str:
    return f'exec {shlex.join(launch_command())} "$@"\n'


def _read() -> bytes:
    try:
        return script_file().read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise UnusableConfigError(script_file(), f"cannot be read: {error.strerror}") from None
