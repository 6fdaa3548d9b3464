"""Where Prism keeps things on this machine, and which server its calls are meant for."""

import hashlib
import json
import os
import re
import socket
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote

import platformdirs

from prism_host.local.files import write_atomically
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.hashing import path_key

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"

_ORG_CHARACTERS = 2000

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
    def export(self) -> Path:
        """Where `prism migrate` keeps the memory as Markdown."""
        return (self.path / "export").resolve()

    @property
    def briefings(self) -> Path:
        return self.path / "briefings"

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


def org_rules() -> str | None:
    """ORG.md differs between machines, so it is told and never copied."""
    path = project_root() / "ORG.md"
    if not path.is_file():
        return None
    from prism_host.protocol.text import decode  # Slow to load, and seldom needed.

    rules = decode(path.read_bytes()).strip()
    if len(rules) > _ORG_CHARACTERS:
        return f"(This is cut short. Read {path}.)\n{rules[:_ORG_CHARACTERS]}"
    return rules or None


def machine_name() -> str:
    return os.environ.get("PRISM_MACHINE") or socket.gethostname()


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


_OWN_SERVER = "own"


@dataclass(frozen=True)
class ServerConfig:
    home: Home
    # None for the server that runs from this home, whatever its port.
    url: str | None = None
    token: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls, home: Home) -> Self:
        url = tidy_url(os.environ.get("PRISM_URL", "")) or None
        token = os.environ.get("PRISM_TOKEN", "").strip() or None
        login = None if url and token else cls.from_login(home)
        if login and url in (None, login.url):
            return cls(home, login.url, token or login.token)
        return cls(home, url, token)

    @classmethod
    def from_login(cls, home: Home) -> Self | None:
        try:
            saved = json.loads(home.login_file.read_bytes())
            return cls(home, tidy_url(saved["url"]), saved["token"].strip())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            # Taking it for no login would send this machine's writes to another server.
            raise InvalidError(
                "login_unreadable",
                f"The login in {home.login_file} cannot be read.",
                "Run `prism login URL` again, or `prism logout`.",
            ) from None

    def save_as_login(self) -> None:
        self.home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        content = json.dumps({"url": self.url, "token": self.token}, indent=2)
        write_atomically(self.home.login_file, content.encode(), private=True)

    @property
    def key(self) -> str:
        """Names the folders that hold what belongs to this server alone."""
        return _fingerprint(self.url) if self.url else _OWN_SERVER

    @property
    def token_key(self) -> str:
        """Tells this token from others, without giving it away."""
        return _fingerprint(self.token or "")


def tidy_url(url: str) -> str:
    """One spelling for each address. A scheme and a host have no letter case; a path has."""
    parts = url.strip().rstrip("/").split("/", 3)
    return "/".join([*map(str.lower, parts[:3]), *parts[3:]])


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
