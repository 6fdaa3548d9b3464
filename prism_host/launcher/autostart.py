"""Starting the server at login. Only files change: the service manager reads them at the next."""

import os
import plistlib
import re
import sys
from pathlib import Path

import platformdirs

from prism_host.launcher.control import require_posix
from prism_host.local.files import write_atomically
from prism_host.local.home import Home
from prism_host.local.program import launch_command, launch_environment

# Some hold passwords, so the service's file is readable by its owner alone.
_SERVER_SETTINGS = re.compile(r"PRISM_\w+|PATH|TZ")
_CLIENT_SETTINGS = ("PRISM_TOKEN", "PRISM_AGENT_IDENTITY")
# Longer than the supervisor needs to stop its children in order.
_STOP_SECONDS = 60


def enable(home: Home) -> Path:
    """Write the service's file, and return it."""
    require_posix()
    inherited = {
        name: value
        for name, value in os.environ.items()
        if value and _SERVER_SETTINGS.fullmatch(name) and name not in _CLIENT_SETTINGS
    }
    environment = inherited | launch_environment() | {"PRISM_HOME": str(home.path)}
    describe = _launchd_agent if sys.platform == "darwin" else _systemd_unit
    service, *links = _files(home)
    write_atomically(service, describe(home, [*launch_command(), "up"], environment), private=True)
    for link in links:
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(service)
    return service


def disable(home: Home) -> bool:
    """Remove the service's files. Was it enabled?"""
    files = _files(home)
    was_enabled = files[0].exists()
    for file in files:
        file.unlink(missing_ok=True)
    return was_enabled


def _files(home: Home) -> list[Path]:
    """The service's file, then the link that `systemctl --user enable` would make to it."""
    if sys.platform == "darwin":
        return [Path.home() / "Library" / "LaunchAgents" / f"{_name(home)}.plist"]
    units = platformdirs.user_config_path("systemd") / "user"
    unit = f"{_name(home)}.service"
    return [units / unit, units / "default.target.wants" / unit]


def _name(home: Home) -> str:
    return f"prism-{home.key}"


def _launchd_agent(home: Home, command: list[str], environment: dict[str, str]) -> bytes:
    return plistlib.dumps(
        {
            "Label": _name(home),
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ExitTimeOut": _STOP_SECONDS,
        }
    )


def _systemd_unit(home: Home, command: list[str], environment: dict[str, str]) -> bytes:
    lines = [
        "[Unit]",
        "Description=Prism memory server",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_systemd_quote, command))}",
        *(
            f"Environment={_systemd_quote(f'{name}={value}')}"
            for name, value in environment.items()
        ),
        "Restart=on-failure",
        "RestartSec=10",
        "KillMode=mixed",
        f"TimeoutStopSec={_STOP_SECONDS}",
        # `prism up` prints a sign-in link, which does not belong in the journal.
        "StandardOutput=null",
        "StandardError=journal",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
    ]
    return os.fsencode("\n".join(lines))


def _systemd_quote(word: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"})
    return f'"{word.translate(escapes)}"'
