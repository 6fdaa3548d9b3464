"""A checkout's files, as they lie on disk or as a commit has them, and what they define."""

import os
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import filterfalse, islice
from pathlib import Path
from stat import S_ISREG
from threading import Lock

from cachetools import LRUCache

from prism_host.local.code.files import (
    OTHERS_CODE,
    Definitions,
    find_definitions,
    is_own_code,
    is_test,
)
from prism_host.local.git import read_head, start_git, work_tree_around
from prism_host.protocol.anchors import AnchorKind

LARGEST_FILE = 1_000_000
RENAMES = ("-z", "--name-status", "--diff-filter=R", "-M", "--relative")
_MOST_FILES_WITHOUT_GIT = 20_000
_MOST_COMMITS_HELD = 16
_MOST_FIXED_STRINGS = 8
_NAMES_IN_ONE_SEARCH = 100
_DEFINING_WORD = r"def|class|func(tion)?|fn|struct|enum|trait|interface|type|const|static|define"
# It stands for the name in a line, so that one expression serves for all names.
_THE_NAME = "theName_"
_DEFINING = re.compile(
    rf"\b({_DEFINING_WORD})\b[^(=]*(\([^()]*\) )?\b{_THE_NAME}\b|\b{_THE_NAME}[\"']?\s*[:=][^=:]"
    rf"|^[\w\s<>\[\],*&:]*(?<!return )(?<!new )\b{_THE_NAME}\s*(<.*>)?\(.*[^;]$"
    rf"|\}}\s*{_THE_NAME};"
)

# A bridge lives long and is asked about the same files and commits again and again.
_definitions: LRUCache[tuple[bytes, str, str, str], Definitions] = LRUCache(5_000)
_history: LRUCache[tuple[Path, tuple[str, ...]], bytes | None] = LRUCache(
    8_000_000, getsizeof=lambda answer: len(answer or b"") + 500
)
_caches = Lock()


class OutOfTimeError(Exception):
    """Git did not answer within the time that a write or a recall can spare."""


class Checkout:
    """A folder at one moment. Make a new one for each call, so that it sees each edit."""

    def __init__(self, top: Path, seconds: float | None = None) -> None:
        self.top = top.resolve()
        self.work_tree = work_tree_around(self.top)
        self.head = read_head(self.top)
        self.disk = DiskTree(self)
        self._seconds = seconds
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._answers: dict[tuple[str, ...], str] = {}
        self._commits: LRUCache[str, CommitTree] = LRUCache(_MOST_COMMITS_HELD)

    def at(self, commit: str) -> "CommitTree":
        if commit not in self._commits:
            self._commits[commit] = CommitTree(self, commit)
        return self._commits[commit]

    def time_left(self) -> float | None:
        if self._deadline is None:
            return None
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfTimeError
        return left

    @property
    def is_short_of_time(self) -> bool:
        """Then a doubt goes without its details, so that the other records get their turn."""
        if self._deadline is None or self._seconds is None:
            return False
        return self._deadline - time.monotonic() < self._seconds / 2

    def git(self, *words: str) -> bytes | None:
        """What git prints, or None if it fails."""
        seconds = self.time_left()
        with start_git(self.top, *words) as process:
            try:
                output, _ = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                raise OutOfTimeError from None
        return None if process.returncode else output

    def ask(self, *words: str) -> str:
        return os.fsdecode(self.git(*words) or b"").strip("\n")

    def ask_once(self, *words: str) -> str:
        if words not in self._answers:
            self._answers[words] = self.ask(*words)
        return self._answers[words]

    def history(self, *words: str) -> bytes | None:
        """Like `git`, for a question about commits named by id, whose answer never changes."""
        key = (self.top, (self.head.commit or "", *words))
        with _caches:
            if key in _history:
                return _history[key]
        answer = self.git(*words)
        with _caches:
            if len(answer or b"") < LARGEST_FILE:
                _history[key] = answer
        return answer

    def ask_history(self, *words: str) -> str:
        return os.fsdecode(self.history(*words) or b"").strip("\n")

    def resolve(self, commit: str) -> str | None:
        """The full id of a commit, if this clone has it."""
        return self.ask_once("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}") or None

    def is_ancestor(self, commit: str | None, of: str | None = None) -> bool:
        """Whether `commit` is in the history of `of`, which is HEAD unless it is given."""
        of = of or self.head.commit
        if not commit or not of:
            return False
        return commit == of or self.history("merge-base", "--is-ancestor", commit, of) is not None

    @cached_property
    def is_shallow(self) -> bool:
        return bool(self.work_tree and (self.work_tree.shared_folder / "shallow").exists())

    @property
    def is_between_states(self) -> bool:
        """During a rebase or a bisection the files are at a state that nobody means to keep."""
        markers = ("rebase-merge", "rebase-apply", "BISECT_LOG")
        tree = self.work_tree
        return tree is not None and any((tree.git_folder / each).exists() for each in markers)


class Tree:
    """The files of a checkout in one state. Paths are from its top, with `/`."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._lines: dict[tuple[str, tuple[str, ...]], dict[str, list[str]]] = {}
        self._holders: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self._expected: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._contents: dict[str, tuple[bytes | None, bytes]] = {}

    @cached_property
    def files(self) -> list[str]:
        raise NotImplementedError

    def has(self, path: str) -> bool:
        raise NotImplementedError

    def read(self, path: str) -> bytes | None:
        """A file's content: empty if there is no such file, and None if it is not plain text."""
        raise NotImplementedError

    def _grep(self, words: list[str], patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        raise NotImplementedError

    def ending_with(self, name: str) -> list[str]:
        """The files and folders whose path is `name`, or else ends with it."""
        found = set()
        for path in self.files:
            if name in path and (start := f"/{path}/".find(f"/{name}/")) >= 0:
                found.add(path[: start + len(name)])
        own = [name] if name in found else filterfalse(OTHERS_CODE.search, sorted(found))
        return list(filter(self.has, own))

    def definitions(self, path: str, kind: AnchorKind, name: str) -> Definitions:
        self.checkout.time_left()
        content, digest = self._hashed(path)
        if not content:
            return None if content is None else ()
        key = (digest, path, kind, name)
        with _caches:
            if key in _definitions:
                return _definitions[key]
        found = find_definitions(path, content, kind, name)
        with _caches:
            _definitions[key] = found
        return found

    def _hashed(self, path: str) -> tuple[bytes | None, bytes]:
        if path not in self._contents:
            content = self.read(path)
            self._contents[path] = content, blake2b(content or b"", digest_size=16).digest()
        return self._contents[path]

    def expect(self, names: Collection[str], patterns: tuple[str, ...] = ()) -> None:
        """Have the next search look for these names too, which spares them one of their own."""
        self._expected[patterns].update(names)

    def search(self, names: Collection[str], patterns: tuple[str, ...] = ()) -> None:
        """Look for all these names at once, ahead of `files_with`."""
        if all((name, patterns) in self._lines for name in names):
            return
        wanted = self._expected.pop(patterns, set()).union(names)
        new = sorted(name for name in wanted if (name, patterns) not in self._lines)
        for start in range(0, len(new), _NAMES_IN_ONE_SEARCH):
            batch = new[start : start + _NAMES_IN_ONE_SEARCH]
            found: dict[str, dict[str, list[str]]] = {name: defaultdict(list) for name in batch}
            words = ["-I", "-z", "-w", *_any_of(batch)]
            for path, line in self._grep(["--no-line-number", "--no-column", *words], patterns):
                for name in batch:
                    if name in line and re.search(rf"(?a)(?<!\w){re.escape(name)}(?!\w)", line):
                        found[name][path].append(line[:300])
            self._lines |= {(name, patterns): lines for name, lines in found.items()}

    def files_with(self, name: str, patterns: tuple[str, ...] = ()) -> list[str]:
        """The project's own files that hold this word, those that seem to define it first."""
        self.search([name], patterns)
        if (name, patterns) not in self._holders:
            lines = self._lines[name, patterns]

            def rank(path: str) -> tuple[bool, bool, str]:
                marked = (line.replace(name, _THE_NAME) for line in lines[path])
                return not any(map(_DEFINING.search, marked)), is_test(path), path

            self._holders[name, patterns] = sorted(filter(is_own_code, lines), key=rank)
        return self._holders[name, patterns]


class DiskTree(Tree):
    """The files as they are now, with uncommitted work, and without what git ignores."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout)
        # The paths that were looked at, on which a finding therefore depends.
        self.consulted: set[str] = set()

    @cached_property
    def files(self) -> list[str]:
        if self.checkout.work_tree:
            listed = self.checkout.ask("ls-files", "-z", "-co", "--exclude-standard")
            return list(dict.fromkeys(filter(None, listed.split("\0"))))
        return list(islice(self._walk(), _MOST_FILES_WITHOUT_GIT))

    def has(self, path: str) -> bool:
        self.consulted.add(path)
        file = self.checkout.top / path
        if os.path.isdir(file) and not os.path.islink(file):  # noqa: PTH112, PTH114
            # A removed folder lingers while it holds ignored files.
            return any(os.path.lexists(self.checkout.top / each) for each in self._below(path))
        return os.path.lexists(file)

    def read(self, path: str) -> bytes | None:
        self.consulted.add(path)
        file = self.checkout.top / path
        try:
            status = file.lstat()
            if not S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
                return None
            return _if_text(file.read_bytes()) if file.resolve() == file else None
        except (FileNotFoundError, NotADirectoryError):
            return b""
        except OSError:
            return None

    def definitions(self, path: str, kind: AnchorKind, name: str) -> Definitions:
        self.consulted.add(path)
        return super().definitions(path, kind, name)

    def stamp(self, path: str) -> tuple[int, int] | None:
        """Changes whenever the file does."""
        try:
            status = os.lstat(os.path.join(self.checkout.top, path))  # noqa: PTH118 (far quicker)
        except OSError:
            return None
        return status.st_ctime_ns, status.st_size

    def is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps this path off the disk."""
        return self.checkout.ask("ls-files", "-t", "--", literally(path)).startswith("S")

    def _below(self, folder: str) -> Iterator[str]:
        if commit := self.checkout.head.commit:
            yield from self.checkout.at(commit).below(folder)
        yield from (each for each in self.files if each.startswith(f"{folder}/"))

    def _walk(self) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self.checkout.top):
            self.checkout.time_left()
            subfolders[:] = [each for each in subfolders if each[0] != "." and is_own_code(each)]
            inside = Path(folder).relative_to(self.checkout.top)
            yield from ((inside / name).as_posix() for name in names)

    def _grep(self, words: list[str], patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        where = "--untracked" if self.checkout.work_tree else "--no-index"
        options = [where, "--exclude-standard", "--no-recurse-submodules", "--no-full-name"]
        return _matches(self.checkout.git("grep", *options, *words, "--", *patterns), "")


class CommitTree(Tree):
    def __init__(self, checkout: Checkout, commit: str) -> None:
        super().__init__(checkout)
        self.commit = commit
        # Known once all files are listed, which then spares a question for each.
        self._entries: dict[str, str] = {}

    @cached_property
    def files(self) -> list[str]:
        listed = self.checkout.ask_history("ls-tree", "-rzl", self.commit, "--", ".")
        entries = (entry.partition("\t") for entry in listed.split("\0") if entry)
        self._entries = {path: entry for entry, _, path in entries}
        return list(self._entries)

    def below(self, folder: str) -> list[str]:
        listed = self.checkout.ask_history(
            "ls-tree", "-rz", "--name-only", self.commit, "--", literally(folder)
        )
        return list(filter(None, listed.split("\0")))

    def has(self, path: str) -> bool:
        return bool(self._entry(path))

    def read(self, path: str) -> bytes | None:
        match self._entry(path).split()[:4]:
            case []:
                return b""
            case ["100644" | "100755", _, blob, size] if size.isdigit():
                if int(size) <= LARGEST_FILE:
                    return _if_text(self.checkout.history("cat-file", "blob", blob))
        return None

    def _entry(self, path: str) -> str:
        question = ("ls-tree", "-l", self.commit, "--", literally(path))
        return self._entries.get(path) or self.checkout.ask_history(*question)

    def _grep(self, words: list[str], patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        output = self.checkout.git("grep", "--no-full-name", *words, self.commit, "--", *patterns)
        return _matches(output, f"{self.commit}:")


def literally(path: str) -> str:
    """Keeps git from reading `[id].tsx` as a pattern."""
    return f":(literal){path}"


def renames_in(fields: list[str]) -> list[tuple[str, str]]:
    """The old and the new path of each rename that git lists with `RENAMES`, after its status."""
    return list(zip(fields[1::3], fields[2::3], strict=False))


def _any_of(names: list[str]) -> list[str]:
    """Git is quickest with a few fixed strings, and ten times slower with many."""
    if len(names) <= _MOST_FIXED_STRINGS:
        return ["-F", *(word for name in names for word in ("-e", name))]
    return ["-E", "-e", "|".join(re.sub(r"[.$*+?()[{|^\\]", r"\\\g<0>", name) for name in names)]


def _if_text(content: bytes | None) -> bytes | None:
    return None if content is None or b"\0" in content else content


def _matches(output: bytes | None, prefix: str) -> Iterator[tuple[str, str]]:
    for line in (output or b"").split(b"\n"):
        path, _, text = line.partition(b"\0")
        yield os.fsdecode(path).removeprefix(prefix), text.decode(errors="replace")
