"""DFW, a method that kept a project's history as Markdown: finding its files and its vault."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prism_host.protocol.snapshots import Skipped, Tree
from prism_host.protocol.text import decode

PROJECT_FILE = ".dfw/project.json"
_FILES = {
    "project_file": PROJECT_FILE,
    "active_context": "context/_ACTIVE_CONTEXT.md",
    "decisions_log": "context/_DECISIONS_LOG.md",
    "todo": "plans/_TODO.md",
    "deltas": "plans/_DELTAS.md",
}
_HEADING = re.compile(r"^ {0,3}#{1,6}[^\S\n].*\b(DFW|Development Flywheel)\b", re.IGNORECASE | re.M)
_PID = re.compile(r"""^pid:[ \t]*["']?([\w-]{1,40})""", re.IGNORECASE | re.MULTILINE)
_MOST_BYTES = 65_536


@dataclass(frozen=True)
class Signature:
    kind: str
    path: Path
    legacy_pid: str | None = None


@dataclass(frozen=True)
class Vault:
    root: Path
    # The project's own page: projects/<name>/_index.md.
    index: Path


def find_signatures(folder: Path, *names: str) -> list[Signature]:
    """What shows that `folder` was a DFW project, the surest first. `names` are its other names."""
    found = [
        Signature(kind, path, identity_of(folder)[0] if kind == "project_file" else None)
        for kind, relative in _FILES.items()
        if (path := find_inside(folder, relative))
    ]
    found += [
        Signature("heading", path)
        for name in ("AGENTS.md", "CLAUDE.md")
        if (path := find_inside(folder, name)) and _HEADING.search(_read(folder, name))
    ]
    if vault := find_vault(folder, *names):
        found.append(Signature("vault", vault.index, pid_on_page(vault.index.parent)))
    return found


def is_project(folder: Path) -> bool:
    return any(find_inside(folder, relative) for relative in _FILES.values())


def identity_of(project: Path) -> tuple[str | None, list[str]]:
    """The legacy PID in a project's `.dfw/project.json`, and the names that the project goes by."""
    from prism_host.local.editors import formats  # Slow to load, and few projects have this file.

    with suppress(ValueError, RecursionError):
        if isinstance(settings := formats.parse_json(_read(project, PROJECT_FILE)), dict):
            pid, name = (str(settings.get(key) or "")[:200] for key in ("pid", "name"))
            names = [each for each in (name, project.name) if each and each.isprintable()]
            return pid if re.fullmatch(r"[\w-]+", pid) else None, names
    return None, [project.name]


def pid_on_page(stub: Path) -> str | None:
    """The legacy PID that a project's folder in a vault gives in its `_index.md`."""
    return found[1] if (found := _PID.search(_read(stub, "_index.md"))) else None


def find_vault(folder: Path, *names: str) -> Vault | None:
    """The nearest vault in or beside `folder` with a page for this project. Confine it yourself."""
    known_as = dict.fromkeys([*identity_of(folder)[1], *names])
    for root in _neighbourhood(folder):
        if projects := find_in_any_case(root, "projects"):
            for name in known_as:
                if index := find_in_any_case(projects, f"{name}/_index.md"):
                    return Vault(root, index)
    return None


def find_in_any_case(folder: Path, relative: str) -> Path | None:
    """Most vaults were made on Windows, where a name's letter case means nothing."""
    for part in relative.casefold().split("/"):
        matches = [child for child in _children(folder) if child.name.casefold() == part]
        if not matches:
            return None
        folder = matches[0]
    return folder


def find_inside(folder: Path, relative: str) -> Path | None:
    """In any letter case, unless a link leads out of the folder."""
    found = find_in_any_case(folder, relative)
    is_inside = found and Path(os.path.realpath(found)).is_relative_to(os.path.realpath(folder))
    return found if is_inside else None


def _neighbourhood(folder: Path) -> Iterator[Path]:
    yield folder
    for start in (folder, folder.parent):
        near = _subfolders([start])
        yield from near
        # A vault often lies one further down, as in DFW/Vault, and is then known by its name.
        yield from (deeper for deeper in _subfolders(near) if "vault" in deeper.name.casefold())


def _subfolders(folders: Iterable[Path]) -> list[Path]:
    visible = (child for folder in folders for child in _children(folder) if child.name[0] != ".")
    return list(filter(os.path.isdir, visible))


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _read(folder: Path, relative: str) -> str:
    with suppress(OSError):
        if (path := find_inside(folder, relative)) and path.is_file():
            with path.open("rb") as file:
                return decode(file.read(_MOST_BYTES))
    return ""


_PROJECT_FIELD = re.compile(
    r"^[-*> \t]*projects?[* \t]*:[* \t]*(.*(?:\n[ \t]*- (?!.*:).*)*)", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Stub:
    """A project's own folder in a vault."""

    folder: Path
    legacy_pid: str | None

    @property
    def vault(self) -> Path:
        return self.folder.parent.parent

    def excludes(self, path: Path) -> str | None:
        if path.is_relative_to(self.folder) or self.folder.is_relative_to(path):
            return None
        top = path.relative_to(self.vault).parts[0].lower()
        if top in ("journal", "journals"):
            return None
        return (
            "another project's" if top == "projects" else "not in this project's part of the vault"
        )

    def keep_own_journal(self, tree: Tree, names: Sequence[str]) -> None:
        """Of the journal that all projects share, keep the entries that name this one."""
        own_folder = f"{self.folder.parent.name}/{self.folder.name}/"
        spellings = "|".join(re.escape(name) for name in {*names, self.folder.name})
        mention = re.compile(rf"(?<![\w-])({spellings})(?![\w-])", re.IGNORECASE)
        kept = []
        for file in tree.files:
            text = decode(file.content)
            # An entry that says whose it is may still mention other projects in passing.
            owners = "\n".join(_PROJECT_FIELD.findall(text)).strip() or f"{file.path}\n{text}"
            if own_folder in file.path or mention.search(owners):
                kept.append(file)
            else:
                reason = "a journal entry that does not name this project"
                tree.skipped.append(Skipped(path=file.path, reason=reason))
        tree.files = kept


def stubs_in(vault: Path) -> list[Stub]:
    projects = find_inside(vault, "projects")
    return [
        Stub(folder, pid_on_page(folder))
        for folder in (subfolders(projects) if projects else ())
        if find_inside(folder, "_index.md")
    ]


def choose_stub(stubs: Sequence[Stub], legacy_pid: str | None, names: Sequence[str]) -> Stub | None:
    """By legacy PID, or else by name."""
    if legacy_pid:
        for stub in stubs:
            if (stub.legacy_pid or "").upper() == legacy_pid.upper():
                return stub
        stubs = [stub for stub in stubs if not (stub.legacy_pid or "").upper().startswith("PID-")]
    named = (stub for name in names for stub in stubs if _slug(stub.folder.name) == _slug(name))
    return next(named, None)


def find_project(stub: Stub) -> Path | None:
    """The project that a vault lies in or beside."""
    for folder in (stub.vault.parent, *subfolders(stub.vault.parent)):
        if is_project(folder) and choose_stub([stub], *identity_of(folder)):
            return folder
    return None


def stubs_near(project: Path, names: Sequence[str]) -> list[Stub]:
    """In the vault that has a page of this name, and in any other that lies in or beside it."""
    named = find_vault(project, *names)
    near = [
        *([named.root.resolve()] if named else []),
        *subfolders(project),
        *subfolders(project.parent),
    ]
    return [stub for folder in dict.fromkeys(near) for stub in stubs_in(folder)]


def subfolders(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_dir() and not path.is_symlink())
    except OSError:
        return []


def _slug(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
