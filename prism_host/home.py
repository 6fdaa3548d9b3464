"""Where Prism keeps things on this machine, and what the environment says about it."""

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

import platformdirs

from prism_host.hashing import path_key

TEMPLATES = Path(__file__).resolve().parent.parent / "templates"

# A Unix socket's whole path is limited to about 100 bytes, and clients read punctuation in it as
# syntax: to libpq, a comma parts two hosts.
_FIT_FOR_SOCKETS = re.compile(rb"[\w ./-]{1,80}")


@dataclass(frozen=True)
class Home:
    """The data folder of one Prism: `PRISM_HOME`."""

    path: Path

    @classmethod
    def from_environment(cls) -> Self:
        default = "/var/lib/prism" if is_root() else platformdirs.user_data_dir("prism", False)
        return cls(_folder("PRISM_HOME", default))

    @property
    def key(self) -> str:
        """A short name that tells this home from others on the machine."""
        return path_key(self.path, 12)

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def supervisor_log(self) -> Path:
        return self.logs / "supervisor.log"

    @property
    def backups(self) -> Path:
        return _folder("PRISM_BACKUP_DIR", str(self.path / "backups"))

    @property
    def secret_key_file(self) -> Path:
        return self.path / "secret-key"

    @property
    def operator_token_file(self) -> Path:
        return self.path / "operator-token"

    @property
    def login_file(self) -> Path:
        return self.path / "login.json"

    @property
    def state_file(self) -> Path:
        return self.path / "server.json"

    @property
    def embedded_database(self) -> Path:
        return self.path / "postgres"

    @property
    def sockets(self) -> Path:
        beside_the_data = self.path / "sockets"
        if _FIT_FOR_SOCKETS.fullmatch(os.fsencode(beside_the_data)):
            return beside_the_data
        return Path("/tmp") / f"prism-{self.key}"

    @property
    def database_url(self) -> str:
        embedded = f"postgresql://prism@{quote(str(self.sockets), safe='')}/prism"
        return os.environ.get("PRISM_DATABASE_URL") or embedded

    @property
    def redis_url(self) -> str:
        return os.environ.get("PRISM_REDIS_URL") or f"unix://{quote(str(self.sockets))}/redis.sock"


def cache_folder() -> Path:
    """Downloads that every home on this machine shares: the servers' programs and the model."""
    default = "/var/cache/prism" if is_root() else platformdirs.user_cache_dir("prism", False)
    return _folder("PRISM_CACHE", default)


def project_root() -> Path:
    return _folder("PROJECT_ROOT", "~/projects")


def machine_name() -> str:
    return os.environ.get("PRISM_MACHINE") or socket.gethostname()


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
