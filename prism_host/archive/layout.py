"""What the server and the host both know of an export: its manifest, and how it travels."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self
from zipfile import ZIP_DEFLATED, ZipFile

from prism_host.contract import limits
from prism_host.contract.errors import ConflictError, InvalidError
from prism_host.zips import DAMAGE, open_member

MANIFEST = "prism-export.json"
NOTICE = "PRISM-EXPORT.md"
LEDGER = "ledger.yaml"
FOLDERS = ("projects", "personal", "inbox")

_OWN_PATH = re.compile(
    rf"{re.escape(NOTICE)}|({'|'.join(FOLDERS)})(/\w[\w-]*)*/(\w[\w-]*\.(md|yaml)|\.gitattributes)",
    re.ASCII,
)
# A page's properties name the format. A text that only quotes them is no page.
_PAGE = re.compile(rb"\A(\xef\xbb\xbf)?\s*---[ \t\r]*\n((?!---).*\n)*?prism_format: *[\"']?\d")
_NOTICE = re.compile(rb"# A Prism export\s+Prism's database is the authority")
# How much of a file `is_exported` needs.
OPENING_BYTES = 4096


@dataclass(frozen=True)
class Manifest:
    """The hash of each file as Prism wrote it, which is how a hand edit is known."""

    format: int
    files: dict[str, str]

    @classmethod
    def of(cls, files: Mapping[str, bytes], version: int) -> Self:
        return cls(version, {path: digest_of(content) for path, content in files.items()})

    @classmethod
    def parse(cls, content: bytes) -> Self:
        """It names files to replace and delete, so only paths that Prism could write will do."""
        line = 1
        try:
            match json.loads(content):
                case {"format": int(version), "files": dict(files)}:
                    if all(map(_OWN_PATH.fullmatch, files)):
                        return cls(version, files)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", line)
        raise InvalidError(
            "malformed_export",
            f"{MANIFEST}, line {line}: this is not the list of an export's files.",
            "Put it back as it was, or delete it. Nothing was changed.",
        )

    def require_at_most(self, version: int) -> None:
        if self.format > version:
            raise ConflictError(
                "newer_version",
                f"The export there is in format {self.format}, from a newer version of Prism.",
                "Upgrade Prism. Nothing was changed.",
            )

    def as_bytes(self) -> bytes:
        listed = {"format": self.format, "files": dict(sorted(self.files.items()))}
        return f"{json.dumps(listed, indent=0)}\n".encode()


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def is_exported(content: bytes) -> bool:
    """Whether a file came from an export, wherever it has been copied to since."""
    return any(mark.match(content[:OPENING_BYTES]) for mark in (_PAGE, _NOTICE))


def pack(files: Mapping[str, bytes], file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)


def unpack(file: Path | IO[bytes]) -> dict[str, bytes]:
    try:
        with ZipFile(file) as archive:
            limits.EXPORT_BYTES.check(sum(member.file_size for member in archive.infolist()))
            return {
                member.filename: open_member(archive, member).read(member.file_size)
                for member in archive.infolist()
            }
    except DAMAGE:
        raise InvalidError(
            "malformed_export", "The export did not arrive whole.", "Run the command again."
        ) from None
