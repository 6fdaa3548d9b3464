"""Replays real history: notes about an old commit, checked against the code of months later.

    python -m benchmarks.doubts REPOSITORY... [--months 12] [--misses]

Notes are labelled from the two trees alone, by line patterns that share nothing with Prism's
parsers. A note is stale if what it names is gone or has another value. It counts as still true
only if its file was edited, since an untouched file proves little.
"""

import random
import re
import subprocess
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from prism_host.local.code.anchoring import anchor_now
from prism_host.local.code.doubts import Anchored, check
from prism_host.local.code.trees import Checkout

Files = dict[str, str]

_NOTES_OF_A_SORT = 40
_JAVASCRIPT = r"^\s*(?:export )?(?:default )?(?:async )?(?:function\*?|class|interface) (\w+)"
_C = r"^(?:\w[\w *]*[ *])?(\w+)\([^;{]*\)\s*\{"
_SYMBOLS = {
    ".py": r"^\s*(?:async )?(?:def|class) (\w+)",
    ".go": r"^(?:func(?: \([^)]*\))?|type) (\w+)",
    ".rs": r"^\s*(?:pub(?:\(\w+\))? )?(?:const |async )?(?:fn|struct|enum|trait) (\w+)",
    ".java": r"^\s*(?:(?:public|private|protected|static|final|abstract) )+(?:\S+ )?(\w+) ?[({]",
    **dict.fromkeys([".js", ".ts", ".tsx"], rf"{_JAVASCRIPT}|^(?:export )?const (\w+)"),
    **dict.fromkeys([".c", ".cc", ".cpp", ".h"], _C),
}
_VALUE = r"""(\d[\d.]*|"[\w./-]+"|'[\w./-]+'|[Tt]rue|[Ff]alse)"""
_CONSTANT = re.compile(
    r"^\s*(?:(?:export|pub|private|public|static|final|const|int|long|String|# *define) )*"
    rf"([A-Z][A-Z\d]*_\w+|(?<=const )\w+)(?:: *[\w&]+)?(?: = | +){_VALUE};?$",
    re.MULTILINE,
)
_KEY = re.compile(rf"""^\s*"?([a-z]+(?:[-_][a-z]+|[A-Z][a-z]+)+)"?(?::| =) {_VALUE},?$""", re.M)
_DEPENDENCIES = {
    "package.json": r'^    "([\w@/-]+)": "[\^~]?(\d+\.\d+\.\d+)"',
    "Cargo.toml": r'^(?!version|rust-)([\w-]+) = (?:\{ version = )?"(\d+\.[\d.]+)"',
    "go.mod": r"^\t(\S+) v(\d+\.\d+\.\d+)(?: |$)",
    "pom.xml": r"<artifactId>([\w-]+)</artifactId>\s*<version>([\d.]+)<",
    "requirements.txt": r"^([\w-]+)(?:\[\w+\])?==([\d.]+)$",
}
_WORDINGS = {
    "path": [
        "The logic for this lives in {path}.",
        "Careful when editing `{path}`: the order of the steps matters.",
        "See {partial} for how errors are passed on",
        "The race comes from {file}, around the second loop.",
        "Bug is at {path}:42, the check runs too late",
        "Reviewed ({partial}) today; it needs more tests.",
    ],
    "symbol": [
        "`{name}` is not safe to call twice.",
        "All of this goes through {name}(), so log there.",
        "{name} in {path} does the validation.",
        "Prefer {name} when the input comes from a user, because it checks the length.",
        "The slow part is `{name}()` ({file}).",
        "We rely on {name} to keep the order stable",
    ],
    "value": [
        "{name} is {value}.",
        "We left {name} at {value} after the load test.",
        "`{name}` = {value} in {path}, do not change it lightly",
        "The default for {name} is currently {value}, which is enough for now.",
        "Decided to set `{name}` to `{value}` ({file})",
    ],
    "dependency": [
        "We are on {name} {value}.",
        "{name} is pinned to {value} because of a regression.",
        "The project needs `{name}` v{value} (see {file})",
        "Built against {name}@{value}, and it works",
    ],
    "history": [
        "We removed {name}, since nothing called it.",
        "`{name}()` was deleted in the clean-up.",
        "Got rid of the old {name} helper",
        "Replaced `{name}` with a simpler loop.",
        "{name} is gone; do not bring it back.",
    ],
}


@dataclass(frozen=True)
class Note:
    sort: str
    text: str
    is_stale: bool


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--months", type=int, default=12)
    parser.add_argument("--misses", action="store_true", help="Print each wrong answer.")
    options = parser.parse_args()
    print("| Repository | Stale, doubted | Still true, doubted | History, doubted | At once |")
    print("|---|---|---|---|---|")
    total: Counter[str] = Counter()
    for repository in options.repositories:
        counts = replay(repository, options.months, print_misses=options.misses)
        print(_row(repository.absolute().name, counts), flush=True)
        total += counts
    print(_row("All", total))


def replay(repository: Path, months: int, *, print_misses: bool = False) -> Counter[str]:
    with TemporaryDirectory() as scratch:
        top = Path(scratch)
        _git(top, "clone", "--quiet", "--shared", str(repository.resolve()), ".")
        new_commit, newest = _git(top, "log", "-1", "--format=%H %ct").split()
        before = f"--before=@{int(newest) - months * 30 * 86_400}"
        new = _read_files(top)
        _git(
            top, "reset", "-q", "--hard", _git(top, "rev-list", "-1", "--first-parent", before, "@")
        )
        notes = write_notes(_read_files(top), new)
        claims = [Anchored(anchor_now(Checkout(top), note.text)) for note in notes]
        at_once = sum(bool(each and each.doubts) for each in check(Checkout(top), claims))
        _git(top, "reset", "-q", "--hard", new_commit)
        verdicts = check(Checkout(top), claims)
    counts = Counter({"at once": at_once})
    for note, claim, verdict in zip(notes, claims, verdicts, strict=True):
        label = "stale" if note.is_stale else "history" if note.sort == "history" else "true"
        messages = [doubt.message for doubt in verdict.doubts] if verdict else []
        counts.update({label: 1, f"{label} doubted": bool(messages)})
        if print_misses and bool(messages) != note.is_stale:
            anchored = [(each.name, each.value, each.paths) for each in claim.anchoring.anchors]
            print(f"  {label}: {note.text} {messages or anchored}")
    return counts


def write_notes(old: Files, new: Files) -> list[Note]:
    chance = random.Random(0)
    by_sort = defaultdict(list)
    for sort, path, name, value, is_stale in _facts(old, new):
        file = PurePosixPath(path)
        spellings = {"path": path, "partial": "/".join(file.parts[-2:]), "file": file.name}
        wording = chance.choice(_WORDINGS[sort])
        named = [spelling for key, spelling in spellings.items() if f"{{{key}}}" in wording]
        if sort == "path" and named != [path]:
            # A shorter spelling is true of any file that it fits.
            is_stale = not any(f"/{each}".endswith(f"/{named[0]}") for each in new)
            if not is_stale and path not in new:
                continue
        text = wording.format(name=name, value=value.strip("'\""), **spellings)
        by_sort[sort, is_stale].append(Note(sort, text, is_stale))
    groups = [by_sort[key] for key in sorted(by_sort)]
    return [n for group in groups for n in chance.sample(group, min(len(group), _NOTES_OF_A_SORT))]


def _facts(old: Files, new: Files) -> Iterator[tuple[str, str, str, str, bool]]:
    """Each fact's sort, file, name and value, and whether it has stopped being true."""
    for path in old:
        if old[path] != new.get(path) and " " not in path:
            yield "path", path, "", "", path not in new
    for sort, find in (("symbol", _symbols), ("value", _values), ("dependency", _dependencies)):
        then, now = find(old), find(new)
        for name, places in then.items():
            (path, value), *others = places
            if others or old[path] == new.get(path):
                continue
            if (path, value) in now[name]:
                yield sort, path, name, value, False
            elif now[name] and [each for each, _ in now[name]] == [path]:
                yield sort, path, name, value, True
            # A name that the patterns no longer find may only be defined in another way.
            elif not now[name] and not _is_in_code(name, new, path):
                yield sort, path, name, value, True
                if sort == "symbol":
                    yield "history", path, name, value, False


def _symbols(files: Files) -> dict[str, list[tuple[str, str]]]:
    found = defaultdict(list)
    for path, text in files.items():
        if pattern := _SYMBOLS.get(PurePosixPath(path).suffix):
            for match in re.finditer(pattern, text, re.MULTILINE):
                # Without backticks, a single word is only a word.
                if re.search(r"[a-z]_[a-z]|[a-z][A-Z]", name := match[match.lastindex or 0]):
                    found[name].append((path, ""))
    return found


def _values(files: Files) -> dict[str, list[tuple[str, str]]]:
    found = defaultdict(list)
    for path, text in files.items():
        suffix = PurePosixPath(path).suffix
        is_settings = suffix in (".toml", ".json", ".yml", ".yaml") and "lock" not in path
        if suffix in _SYMBOLS or (is_settings and PurePosixPath(path).name not in _DEPENDENCIES):
            for name, value in (_KEY if is_settings else _CONSTANT).findall(text):
                found[name].append((path, value.replace("'", '"')))
    return found


def _dependencies(files: Files) -> dict[str, list[tuple[str, str]]]:
    found = defaultdict(list)
    for path, text in files.items():
        if pattern := _DEPENDENCIES.get(PurePosixPath(path).name):
            for name, version in re.findall(pattern, text, re.MULTILINE):
                found[name].append((path, version))
    return found


def _is_in_code(name: str, files: Files, like: str) -> bool:
    """Whether the name stands outside comments in any file of that file's language."""
    line = re.compile(rf"^(?![ \t]*(//|/?\*|# )).*\b{re.escape(name)}\b", re.MULTILINE)
    suffix = PurePosixPath(like).suffix
    texts = (text for path, text in files.items() if path.endswith(suffix) and name in text)
    return any(map(line.search, texts))


def _read_files(top: Path) -> Files:
    paths = [top / each for each in _git(top, "ls-files", "-z").split("\0") if each]
    return {
        path.relative_to(top).as_posix(): path.read_text(errors="replace")
        for path in paths
        if path.is_file()
    }


def _git(top: Path, *words: str) -> str:
    return subprocess.check_output(["git", *words], cwd=top, text=True).strip()


def _row(name: str, counts: Counter[str]) -> str:
    cells = [
        f"{counts[f'{label} doubted']} of {counts[label]} "
        f"({counts[f'{label} doubted'] / max(counts[label], 1):.0%})"
        for label in ("stale", "true", "history")
    ]
    return f"| {name} | {' | '.join(cells)} | {counts['at once']} |"


if __name__ == "__main__":
    main()
