"""One configuration file: read as plain data, changed as little as possible, and backed up."""

import codecs
import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from prism_host.contract.errors import InvalidError
from prism_host.editors import jsonc, toml
from prism_host.editors.additions import Additions, read_additions, save_additions
from prism_host.editors.edits import Edit, edits_between
from prism_host.files import timestamp, write_atomically
from prism_host.hashing import path_key
from prism_host.home import Home

Settings = dict[str, Any]
Section = TypeVar("Section", dict[str, Any], list[Any])


class UnusableConfigError(InvalidError):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(
            "config_unusable",
            f"{path} {problem}.",
            "The file was left as it is. Mend it, and run the command again.",
        )


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    # Empty when there is no such file.
    content: bytes
    settings: Settings

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = path.read_bytes() if path.exists() else b""
            settings = _format_of(path).parse(content.decode("utf-8-sig"))
        except OSError as error:
            raise UnusableConfigError(path, f"cannot be read: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise UnusableConfigError(path, f"is not saved as UTF-8 (line {line})") from None
        except (ValueError, RecursionError) as error:
            # Where TOML ends too early, its parser names no line.
            last_line = f"line {len(content.splitlines())}"
            problem = str(error).replace("end of document", last_line)
            raise UnusableConfigError(path, f"does not parse: {problem}") from None
        if not isinstance(settings, dict):
            raise UnusableConfigError(path, "does not hold an object (line 1)")
        return cls(path, content, settings)

    def section(self, parent: Settings, key: str, kind: type[Section]) -> Section:
        """The object or list under `key`, which is added to `parent` if it is missing."""
        if parent.get(key) is None:
            parent[key] = kind()
        if not isinstance(found := parent[key], kind):
            expected = "a list" if kind is list else "an object"
            raise UnusableConfigError(self.path, f"has a {key!r} that is not {expected}")
        return found

    def change(self, alter: Callable[[Settings], None]) -> "Change | None":
        """What `alter` would do to the file, or None if it would do nothing."""
        wanted = deepcopy(self.settings)
        alter(wanted)
        if wanted == self.settings:
            return None
        text = self.content.decode("utf-8-sig")
        newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        text = text.replace(newline, "\n")
        file_format = _format_of(self.path)
        edits = list(edits_between(self.settings, wanted))
        try:
            for edit in edits:
                text = file_format.apply(text, edit)
            is_faithful = file_format.parse(text) == wanted
        except ValueError:
            is_faithful = False
        if not is_faithful:
            raise UnusableConfigError(self.path, "has a repeated key or a layout too odd to edit")
        mark = codecs.BOM_UTF8 if self.content.startswith(codecs.BOM_UTF8) else b""
        after = mark + text.replace("\n", newline).encode()
        return Change(self.path, self.content, after, tuple(map(_describe, edits)))

    def change_noting(self, alter: Callable[[Settings, Additions], None]) -> "Change | None":
        """Like `change`, where `alter` keeps track of what it adds to the person's own settings."""
        additions = read_additions(self.path)
        change = self.change(lambda settings: alter(settings, additions))
        return change and replace(change, additions=additions)


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes
    after: bytes
    # What changes, and nothing around it: the same line may hold another server's secret.
    preview: tuple[str, ...] = ()
    additions: Additions | None = None
    executable: bool = False

    def apply(self) -> Path | None:
        """Write the file, and return the backup of what it held."""
        try:
            backup = self._back_up() if self.before else None
            write_atomically(self.path, self.after)
            if self.executable:
                self.path.chmod(0o700)
            if self.additions is not None:
                save_additions(self.path, self.additions)
        except OSError as error:
            raise UnusableConfigError(self.path, f"cannot be changed: {error}") from None
        return backup

    def _back_up(self) -> Path:
        # Not beside the file, where a repository would pick it up.
        folder = Home.from_environment().path / "editor-backups"
        backup = folder / f"{timestamp()}-{path_key(self.path, 6)}-{self.path.name}"
        write_atomically(backup, self.before, private=True)
        return backup


def _describe(edit: Edit) -> str:
    place = ".".join(map(str, (*edit.parent, edit.key)))
    if edit.action == "remove":
        return f"- {place}"
    return f"+ {place} = {json.dumps(edit.value, ensure_ascii=False, indent=2)}"


def _format_of(path: Path) -> Any:
    return toml if path.suffix == ".toml" else jsonc
