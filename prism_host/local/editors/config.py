"""One configuration file: read as plain data, changed as little as possible, and backed up."""

import codecs
import json
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from prism_host.local.editors import formats
from prism_host.local.editors.formats import Edit, edits_between
from prism_host.local.files import timestamp, write_atomically
from prism_host.local.home import Home
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.hashing import path_key


@dataclass
class Additions:
    # By the name of the filesystem server that got them.
    folders: dict[str, list[str]] = field(default_factory=dict)
    # To Gemini's `context.fileName`, and what that was before.
    context_files: list[str] = field(default_factory=list)
    context_files_before: str | list[str] | None = None
    # To the top of a file of hooks.
    hook_keys: list[str] = field(default_factory=list)


def read_additions(config: Path) -> Additions:
    """If the note is lost, all that the file holds counts as the person's."""
    with suppress(OSError, ValueError, TypeError):
        return Additions(**json.loads(_note_for(config).read_bytes()))
    return Additions()


def save_additions(config: Path, additions: Additions) -> None:
    if additions == Additions():
        _note_for(config).unlink(missing_ok=True)
    else:
        write_atomically(_note_for(config), json.dumps(asdict(additions), indent=2).encode())


def _note_for(config: Path) -> Path:
    name = f"{path_key(config.resolve(), 12)}.json"
    return Home.from_environment().path / "editor-additions" / name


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
            settings = formats.parse(path, content.decode("utf-8-sig"))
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
        edits = list(edits_between(self.settings, wanted))
        try:
            for edit in edits:
                text = formats.apply(self.path, text, edit)
            is_faithful = formats.parse(self.path, text) == wanted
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
