"""Git addresses: which are safe to hand to git, and when two of them name one repository."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from prism_host.protocol.errors import InvalidError

_SCHEMES = ("https", "http", "ssh", "git", "file")
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<login>[^/]*)@)?(?P<rest>.*)", re.DOTALL)
_SCP = re.compile(r"(?:[^/@:]+@)?(?P<host>\[[^/\]]+\]|[^/@:]{2,}):(?P<path>.*)")
_USUAL_PORTS = (None, 22, 80, 443, 9418)
# The other forms in which hosting services give out a repository's address.
_OTHER_FORMS = [
    (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"^(dev\.azure\.com/[^/]+/[^/]+)/_git/", r"\1/"),
    # Bitbucket's own server, over HTTP.
    (r"^([^/]+)/scm/([^/]+/[^/]+)$", r"\1/\2"),
]
# A leading dash would reach git or ssh as an option, and `word::` names a program to run.
_UNSAFE = re.compile(r"^[\w+.-]*::|(^|@|://|^[^/]*:)\[?-|[\x00-\x1f\x7f]")


class Location(NamedTuple):
    host: str
    # None for a protocol's usual one.
    port: int | None
    path: str
    is_ssh: bool


@dataclass(frozen=True, repr=False)
class Address:
    # As it was given, so it may hold a password. Only git sees this.
    secret: str

    @classmethod
    def parse(cls, given: str) -> Self:
        address = cls(given.strip())
        url = _URL.fullmatch(address.secret)
        if _UNSAFE.search(unquote(address.secret)) or (url and url["scheme"] not in _SCHEMES):
            raise InvalidError(
                "invalid_address",
                f"{str(address)[:200]!r} is not a git address that Prism clones from.",
                "Use https://HOST/PATH, git@HOST:PATH, ssh://, git:// or a folder.",
            )
        return address

    def __str__(self) -> str:
        """Without credentials. An ssh address keeps its user, which is no secret."""
        if not (url := _URL.fullmatch(self.secret)):
            return self.secret
        user = (url["login"] or "").partition(":")[0] if url["scheme"] == "ssh" else ""
        return f"{url['scheme']}://{user and user + '@'}{url['rest'].partition('?')[0]}"

    @property
    def local_path(self) -> str | None:
        if url := _URL.fullmatch(self.secret):
            return unquote(url["rest"]) if url["scheme"] == "file" else None
        return None if _SCP.fullmatch(self.secret) else self.secret

    @property
    def location(self) -> Location | None:
        """None for a folder, and for an address that does not parse."""
        if self.local_path is not None:
            return None
        if not _URL.fullmatch(self.secret) and (scp := _SCP.fullmatch(self.secret)):
            return Location(scp["host"].strip("[]"), None, scp["path"].lstrip("/"), is_ssh=True)
        try:
            parts = urlsplit(str(self))
            port = None if parts.port in _USUAL_PORTS else parts.port
        except ValueError:
            return None
        path = unquote(parts.path).lstrip("/")
        return Location(parts.hostname or "", port, path, is_ssh="ssh" in parts.scheme)

    @property
    def key(self) -> str:
        """The same whatever the protocol, the port, the user, the letter case and the ending."""
        if (path := self.local_path) is not None:
            return _without_ending(PureWindowsPath(path).as_posix())
        if (location := self.location) is None:
            return str(self)
        key = _without_ending(f"{location.host}/{location.path}".lower())
        for form, usual in _OTHER_FORMS:
            key = re.sub(form, usual, key)
        return key

    def is_same(self, other: "Address") -> bool:
        """One server has a port for ssh and one for the web. Two of a kind are two servers."""
        ours, theirs = self.location, other.location
        if ours and theirs and ours.is_ssh == theirs.is_ssh and ours.port != theirs.port:
            return False
        return self.key == other.key

    @property
    def repository_name(self) -> str:
        return re.split(r"[/\\:]", _without_ending(unquote(str(self))))[-1]

    def seen_from(self, folder: Path) -> "Address":
        """A folder's address made absolute, so that it means the same from anywhere."""
        if self.local_path != self.secret:
            return self
        is_at_home = self.secret.startswith("~/")
        path = Path.home() / self.secret[2:] if is_at_home else folder / self.secret
        return Address(str(path.resolve()))


def any_same(some: Iterable[Address], others: Iterable[Address]) -> bool:
    return any(one.is_same(other) for one, other in product(some, others))


def _without_ending(address: str) -> str:
    return address.rstrip("/").removesuffix(".git").rstrip("/")
