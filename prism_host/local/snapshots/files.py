"""Reading one folder into a tree. Files are only ever read, and no link is followed."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from prism_host.local.dfw import PROJECT_FILE
from prism_host.local.git import work_tree_at
from prism_host.local.locate import find_root, pid_of
from prism_host.local.snapshots import rules
from prism_host.local.snapshots.repository import GitError, Repository
from prism_host.local.snapshots.versions import Checkout, compare_with
from prism_host.protocol import limits
from prism_host.protocol.exports import OPENING_BYTES
from prism_host.protocol.frontmatter import split_frontmatter
from prism_host.protocol.snapshots import EarlierImport, Method, Skipped, SourceFile, Tree, spell
from prism_host.protocol.text import decode

# Many DFW projects keep these out of git, and they are the point of the import.
_DFW_FOLDERS = {"context", "plans"}
_SPARSE = "outside the sparse checkout"

# Why a file or folder is not this import's business, if it is not.
Exclusion = Callable[[Path], str | None]


@dataclass
class Found:
    path: Path
    repository: Repository | None
    status: os.stat_result


@dataclass
class Reader:
    """Reads the trees of one snapshot, within the limits of one."""

    method: Method
    # The project that they are read for, and what it has imported so far.
    pid: str | None = None
    earlier: Sequence[EarlierImport] = ()
    # Read this branch as committed, and not the working files. Empty for the default branch.
    followed: str | None = None
    # Whether to note the files' dates, former names and commit.
    with_history: bool = True
    warnings: list[str] = field(default_factory=list)
    _files: int = 0
    _bytes: int = 0
    _unreadable: set[Path] = field(default_factory=set)

    def read(self, start: Path, exclude: Exclusion = lambda path: None) -> Tree:
        root = root_of(start)
        tree = Tree(root=spell(root), pid=pid_of(root), scope=spell(start, root))
        skipped: dict[Path, str] = {}
        repository = Repository.around(start)
        checkout = self._checkout(start, root, repository)
        exclude = self._without_projects(tree, start, exclude)
        found = list(self._walk(start, repository, exclude, skipped))
        if repository and checkout and checkout.committed:
            # What git does not track is not gone just because the branch lacks it.
            for each in found:
                if spell(each.path, repository.top) not in repository.tracked:
                    skipped[each.path] = "not on the followed branch"
            files = self._committed(start, checkout, exclude, skipped)
        else:
            files = self._working(found, skipped)
            skipped |= dict.fromkeys(_kept_off_disk(start, repository), _SPARSE)
        tree.files = [_named(file, path, root) for path, file in _with_metadata(files, skipped)]
        tree.skipped = [
            Skipped(path=spell(path, root), reason=reason) for path, reason in skipped.items()
        ]
        if checkout:
            checkout.describe(tree)
        tree.comparisons = compare_with(self.earlier, root, checkout)
        return tree

    def tip_around(self, path: Path) -> str | None:
        """The tip of the followed or the default branch of the repository that `path` lies in."""
        with suppress(GitError):
            if repository := Repository.around(path):
                return repository.followed_tip(self.followed or "").commit
        return None

    def _checkout(self, start: Path, root: Path, repository: Repository | None) -> Checkout | None:
        if not repository or not self.with_history:
            return None
        try:
            checkout = Checkout.at(start, root, self.followed)
            return checkout if checkout and checkout.version else None
        except GitError as error:
            # The working files are no stand-in for a followed branch.
            if self.followed is not None:
                raise
            self._give_up_on(repository, error)
            return None

    def _without_projects(self, tree: Tree, start: Path, exclude: Exclusion) -> Exclusion:
        """Leaves out other projects, and further checkouts of this one, that lie in the folder."""

        def reason(path: Path) -> str | None:
            if path != start and path.is_dir() and (pid := pid_of(path)):
                if pid == tree.pid:
                    return "another checkout of this project"
                if self.pid and pid != self.pid:
                    return "another project's"
            return exclude(path)

        return reason

    def _walk(
        self,
        path: Path,
        repository: Repository | None,
        exclude: Exclusion,
        skipped: dict[Path, str],
    ) -> Iterator[Found]:
        pending = [(path, repository)]
        start = path
        while pending:
            path, repository = pending.pop()
            try:
                status = path.lstat()
                reason = self._reason_to_skip(path, status, start) or exclude(path)
                if not reason and path != start and self._is_ignored(path, repository, start):
                    reason = "ignored by git"
                if reason:
                    skipped[path] = reason
                elif stat.S_ISDIR(status.st_mode):
                    inside = sorted(path.iterdir(), reverse=True)
                    if path != start and work_tree_at(path):
                        repository = Repository(path)
                    pending += [(each, repository) for each in inside if each.name != ".git"]
                else:
                    self._count(status.st_size)
                    yield Found(path, repository, status)
            except OSError as error:
                skipped[path] = f"could not be read: {error.strerror}"

    def _reason_to_skip(self, path: Path, status: os.stat_result, start: Path) -> str | None:
        if stat.S_ISLNK(status.st_mode):
            is_inside = Path(os.path.realpath(path)).is_relative_to(start)
            return f"a symbolic link that leads {'inside' if is_inside else 'outside'} the folder"
        if stat.S_ISDIR(status.st_mode):
            return None if path == start else rules.reason_to_skip_folder(path.name)
        if not stat.S_ISREG(status.st_mode):
            return "not a regular file"
        if reason := rules.reason_to_skip_file(path.name, status.st_size, self.method):
            return reason
        with path.open("rb") as file:
            return rules.reason_to_skip_content(file.read(OPENING_BYTES))

    def _is_ignored(self, path: Path, repository: Repository | None, start: Path) -> bool:
        if repository is None:
            return False
        has_rules = (repository.top / ".gitignore").exists()
        if repository.top in self._unreadable and not has_rules:
            return False
        name = path.relative_to(repository.top).as_posix()
        try:
            if name not in repository.ignored:
                return False
            # Naming an ignored folder is asking for what it holds.
            is_wanted = start.relative_to(repository.top).as_posix() in repository.ignored
        except GitError as error:
            # What git ignores is often private, so it is never guessed at.
            if has_rules:
                raise
            self._give_up_on(repository, error)
            return False
        is_dfw = self.method == "dfw" and _DFW_FOLDERS & set(name.lower().split("/"))
        return not (is_wanted or is_dfw)

    def _working(
        self, found: list[Found], skipped: dict[Path, str]
    ) -> list[tuple[Path, SourceFile]]:
        files = []
        for each in found:
            try:
                file = SourceFile(path="", content=each.path.read_bytes())
            except OSError as error:
                skipped[each.path] = f"could not be read: {error.strerror}"
                continue
            self._date(file, each.path, each.repository, each.status.st_mtime)
            files.append((each.path, file))
        return files

    def _committed(
        self, start: Path, repository: Repository, exclude: Exclusion, skipped: dict[Path, str]
    ) -> list[tuple[Path, SourceFile]]:
        self._files = self._bytes = 0
        wanted = []
        for blob in repository.blobs(start):
            path, size = repository.top / blob.path, blob.size or 0
            folders = [start / folder for folder in path.relative_to(start).parents[:-1]]
            reasons = [
                "a symbolic link" if blob.is_link else None,
                rules.reason_to_skip_file(path.name, size, self.method) or exclude(path),
                *(rules.reason_to_skip_folder(each.name) or exclude(each) for each in folders),
            ]
            if reason := next(filter(None, reasons), None):
                skipped[path] = reason
            elif blob.size is None and blob.path in repository.outside_sparse_checkout:
                skipped[path] = _SPARSE
            elif blob.size is None:
                raise GitError(f"{blob.path} has not been fetched")
            else:
                self._count(size)
                skipped.pop(path, None)
                wanted.append(blob)
        files = []
        for blob, content in zip(wanted, repository.read(wanted), strict=True):
            if reason := rules.reason_to_skip_content(content):
                skipped[repository.top / blob.path] = reason
                continue
            file = SourceFile(path="", content=content)
            self._date(file, repository.top / blob.path, repository, modified=None)
            files.append((repository.top / blob.path, file))
        return files

    def _date(
        self, file: SourceFile, path: Path, repository: Repository | None, modified: float | None
    ) -> None:
        """A tracked file's modification time is that of a checkout, so it is no date."""
        if not self.with_history:
            return
        if repository:
            if repository.top in self._unreadable:
                return
            name = path.relative_to(repository.top).as_posix()
            try:
                if modified is None or name in repository.tracked:
                    past = repository.past_of(name)
                    file.dated, file.date_basis = past.added_at, "git" if past.added_at else None
                    file.former_paths = [str(repository.top / each) for each in past.former_paths]
                    return
            except GitError as error:
                self._give_up_on(repository, error)
                return
        # Archives and build tools stamp files with the epoch, or with 1980.
        if modified and (moment := datetime.fromtimestamp(modified, UTC)).year > 1980:
            file.dated, file.date_basis = moment, "mtime"

    def _give_up_on(self, repository: Repository, error: GitError) -> None:
        self._unreadable.add(repository.top)
        self.warnings.append(
            f"Git could not read {spell(Path(repository.top.name))}, so it gives no dates: {error}"
        )

    def _count(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        limits.SNAPSHOT_FILES.check(self._files)
        limits.SNAPSHOT_BYTES.check(self._bytes)


def _kept_off_disk(start: Path, repository: Repository | None) -> list[Path]:
    """The documents that a sparse checkout leaves out. They are not gone."""
    if repository is None:
        return []
    with suppress(GitError):
        paths = (repository.top / name for name in sorted(repository.outside_sparse_checkout))
        return [p for p in paths if p.is_relative_to(start) and p.suffix.lower() in rules.TEXT]
    return []


def _with_metadata(
    files: list[tuple[Path, SourceFile]], skipped: dict[Path, str]
) -> list[tuple[Path, SourceFile]]:
    """A proposal's metadata file becomes the frontmatter of the document that it describes."""
    documents = {path: file for path, file in files if path.name.lower() != rules.METADATA}
    for path, metadata in files:
        if path in documents:
            continue
        document = documents.get(path.with_name(rules.DESCRIBED))
        body = decode(document.content) if document else ""
        if document and body and not split_frontmatter(body).opening:
            fields = re.sub(r"(?m)^(---|\.\.\.)[ \t]*$", "", decode(metadata.content))
            document.content = f"---\ntype: spec\n{fields}\n---\n{body}".encode()
        else:
            skipped[path] = f"no {rules.DESCRIBED} without frontmatter lies beside it"
    return list(documents.items())


def _named(file: SourceFile, path: Path, root: Path) -> SourceFile:
    """With its paths from the root."""
    former = [
        spell(each, root) for each in map(Path, file.former_paths) if each.is_relative_to(root)
    ]
    return file.model_copy(update={"path": spell(path, root), "former_paths": former})


def root_of(path: Path) -> Path:
    """What names are relative to: the project or repository around `path`, or else its folder."""
    folder = path if path.is_dir() else path.parent
    dfw_projects = (
        each for each in (folder, *folder.parents) if os.path.lexists(each / PROJECT_FILE)
    )
    return find_root(folder) or next(dfw_projects, folder)
