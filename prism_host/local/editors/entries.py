"""Prism's entry among an editor's MCP servers: its command and its variables."""

import os
import shlex
from pathlib import Path

from prism_host.local.editors.config import Change, ConfigFile, Settings, UnusableConfigError
from prism_host.local.editors.known import Target
from prism_host.local.program import launch_command, launch_environment

SERVER_NAME = "prism"


def our_entry(target: Target, settings: Settings) -> Settings | None:
    """The server named `prism`, unless that is some other program of the same name."""
    match settings.get(target.servers_key):
        case {"prism": {"command": str(), "args": list(words)} as entry} if "mcp" in words:
            return dict(entry)
    return None


def home_of(entry: Settings) -> Path | None:
    match entry:
        case {"env": {"PRISM_HOME": str(folder)}}:
            return Path(folder).expanduser().resolve()
    return None


# The variables that Codex and Gemini withhold from a server unless its entry names them.
#
# They hold secrets or change with each login, so an entry has their names and never their values.

# Gemini withholds those that look like a secret.
_SECRET: tuple[str, ...] = ("PRISM_TOKEN", "PRISM_SECRET_KEY", "SSH_AUTH_SOCK")
# Codex withholds all but a few, such as HOME and PATH.
_NEEDED: tuple[str, ...] = (
    *_SECRET,
    *("PRISM_URL", "PRISM_AGENT_IDENTITY", "PRISM_CONDA_CHANNEL"),
    *("PRISM_DATABASE_URL", "PRISM_REDIS_URL", "PRISM_NEO4J_URL"),
    # What git needs to clone as the person does.
    *("GIT_SSH_COMMAND", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"),
    *("SSL_CERT_FILE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "no_proxy"),
)


def pass_on(config: ConfigFile, target: Target, entry: Settings) -> None:
    missing = _withheld(target, entry)
    if target.client == "codex":
        config.section(entry, "env_vars", list).extend(missing)
    elif missing:
        config.section(entry, "env", dict).update({name: f"${{{name}}}" for name in missing})


def variables_drift(target: Target, entry: Settings) -> str:
    missing = _withheld(target, entry)
    return f"It does not pass on {missing[0]}." if missing else ""


def _withheld(target: Target, entry: Settings) -> list[str]:
    match target.client:
        case "codex":
            needed, named = _NEEDED, entry.get("env_vars")
        case "gemini":
            needed, named = _SECRET, entry.get("env")
        case _:
            return []
    return [name for name in needed if not isinstance(named, list | dict) or name not in named]


# How a project's committed files start Prism, wherever each machine has installed it.
#
# They look for `prism` first in one fixed folder, where `prism connect` keeps a script that knows
# this machine's program and settings. Then they look on the editor's PATH, and where pipx installs.

_FOLDER = ".config/prism/bin"
# No braces, which the editors would take for variables of their own.
_SEARCH = f'PATH="$HOME/{_FOLDER}:$PATH:$HOME/.local/bin"'

# A colleague who has no Prism must not see an error at every prompt and every file.
IN_SHELL = f"{_SEARCH}; command -v prism >/dev/null || exit 0; prism"
COMMAND = ["sh", "-c", f'{_SEARCH}; exec prism "$@"', "prism"]


def script_file() -> Path:
    return Path.home() / _FOLDER / "prism"


def plan_script() -> Change | None:
    before, after = _read(), os.fsencode(_script())
    if before == after and os.access(script_file(), os.X_OK):
        return None
    preview = f"+ a script through which projects' entries run {shlex.join(launch_command())}"
    return Change(script_file(), before, after, (preview,), executable=True)


def command_drift() -> str:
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
