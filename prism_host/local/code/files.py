"""What kind of file a path names, and which reader finds the names in it."""

import re
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from prism_host.local.code.configuration import (
    dependencies_in,
    dependency_key,
    is_configuration,
    keys_in,
)
from prism_host.local.code.definitions import Definition, definitions_in, is_parsed, word_pattern
from prism_host.local.code.values import literals_in
from prism_host.protocol.anchors import AnchorKind

# None stands for "cannot tell": the file is huge or binary, or it does not parse.
Definitions = tuple[Definition, ...] | None

OTHERS_CODE = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages|\.?venv)(/|$)")
_DATA = re.compile(
    r"\.min\.\w+$|[.-]lock(\.json|\.yaml)?$|\.(sum|map|snap|svg|csv|tsv|jsonl|log|ipynb|po)$"
)
_PROSE = re.compile(r"\.(md|mdx|mdc|markdown|rst|txt|adoc|org|\d)(\.in)?$|(^|/)[A-Z][A-Za-z]*$")
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|spec|testdata|fixtures?|mocks?|examples?|bench(es|marks?)?)/"
    r"|(^|/)test[_-][^/]*$|[_.-](test|spec)\.\w+$|Tests?\.java$"
)


@lru_cache(maxsize=5000)
def is_own_code(path: str) -> bool:
    return not OTHERS_CODE.search(path) and not _DATA.search(path)


@lru_cache(maxsize=5000)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


@lru_cache(maxsize=5000)
def kind_of_names_in(path: str) -> AnchorKind | None:
    """How a name in this file is anchored. Prose only talks about names, and defines none."""
    if is_parsed(path):
        return "symbol"
    if is_configuration(path):
        return "key"
    is_script = PurePosixPath(path).name.endswith(("file", "CMakeLists.txt"))
    return "word" if is_script or not _PROSE.search(path) else None


def find_definitions(path: str, content: bytes, kind: AnchorKind, name: str) -> Definitions:
    if kind == "dependency":
        entries, name = dependencies_in(path, content), dependency_key(name)
    elif kind != "word" and is_parsed(path):
        return definitions_in(path, content, name)
    elif kind != "word" and is_configuration(path):
        entries = keys_in(path, content)
    else:
        return _words_in(content, name)
    return None if entries is None else entries.get(name, ())


def _words_in(content: bytes, name: str) -> Definitions:
    found = []
    for match in islice(word_pattern(name).finditer(content), 100):
        rest = content[match.end() : match.end() + 300].decode(errors="replace")
        given = re.match(r"""["']?(?:\s*:\s*\w+)?[ \t]*(?:[:?]?=>?|:)(?![=:])([^\n#;]+)""", rest)
        expression = given[1].strip().rstrip(",") if given else ""
        found.append(Definition(expression=expression, values=literals_in(expression)))
    return tuple(found)
