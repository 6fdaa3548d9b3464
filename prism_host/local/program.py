"""How another program, such as an editor or a service manager, starts this very `prism`."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from prism_host.local.home import Home, cache_folder

_PATH_SETTINGS = ("PRISM_BACKUP_DIR", "PROJECT_ROOT", "SSL_CERT_FILE")
# The server's are among them, since the bridge may be what starts it.
_PLAIN_SETTINGS = (
    "PRISM_MACHINE",
    "PRISM_URL",
    "PRISM_BACKUP_KEEP",
    "PRISM_EMBEDDING_MODEL",
    "PRISM_GRAPH",
    "PRISM_IMPACT_STORE",
    "PRISM_RATE_LIMIT",
    "PRISM_RECALL_STORE",
    "TZ",
)


def launch_command() -> list[str]:
    """Absolute, because programs started from the desktop do not get the shell's PATH."""
    script = shutil.which("prism", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-m", "prism_host"]


def launch_environment() -> dict[str, str]:
    """The settings of this shell that the started program would otherwise lack. No secrets."""
    # Always these two, because their defaults follow variables that an editor may lack.
    folders = {"PRISM_HOME": str(Home.from_environment().path), "PRISM_CACHE": str(cache_folder())}
    paths = {
        name: str(Path(value).expanduser().resolve())
        for name in _PATH_SETTINGS
        if (value := os.environ.get(name))
    }
    plain = {name: value for name in _PLAIN_SETTINGS if (value := os.environ.get(name))}
    return folders | paths | plain
