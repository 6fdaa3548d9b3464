"""The keys of configuration files, and the dependencies that manifests declare."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

import yaml

from prism_host.local.code.definitions import Definition
from prism_host.local.code.values import LONGEST_EXPRESSION, standard, versions_in
from prism_host.local.editors.formats import parse_json

Entries = dict[str, tuple[Definition, ...]]

_STRUCTURED = {".toml", ".yaml", ".yml", ".json", ".jsonc"}
_FLAT = re.compile(r"(.*\.)?env(\.\w+)*|.*\.(ini|cfg|properties)")
_MANIFEST = re.compile(
    r"package\.json|composer\.json|pyproject\.toml|Cargo\.toml|Pipfile|go\.mod|pom\.xml|Gemfile"
    r"|build\.gradle(\.kts)?|setup\.(py|cfg)|[\w.-]*(requirements|constraints)[\w.-]*\.(txt|in)"
)
_DEPENDENCY_TABLE = re.compile(r"dependenc|^requires?(-dev)?$|packages$|^engines$", re.IGNORECASE)
# Keys such as `packages.find` and `metadata` lie in those tables without naming a dependency.
_REQUIREMENT = re.compile(r"([A-Za-z][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+(\(?[<>=!~@][^;#]*+)?(;.*)?")
_PYTHON_REQUIRES = re.compile(r"""\b(python)_requires *+= *+["']?([^"'\n]++)""")
_GO_REQUIREMENT = re.compile(r"^(?:require)?[ \t]*+([\w./~-]++) v?(\d\S*+)", re.MULTILINE)
_QUOTED = re.compile(r"""["']([^"'\n]++)["'](?:, *+["']([~>=< ]*+\d[^"'\n]*+)["'])?""")
_XML_DEPENDENCY = re.compile(
    r"<artifactId>([^<]++)</artifactId>\s*+(?:<!--[^>]*+>\s*+)*+(?:<version>([^<]++)<)?"
)
_FLAT_LINE = re.compile(r"\s*+(?:export )?(?:\[([^\]]++)\]|([\w.-]++)\s*+[=:]\s*+(.*))")
# YAML aliases can make a small file stand for a huge tree.
_MOST_KEYS = 20_000


def is_configuration(path: str) -> bool:
    file = PurePosixPath(path.lower())
    return file.suffix in _STRUCTURED or bool(_FLAT.fullmatch(file.name))


def is_manifest(path: str) -> bool:
    file = PurePosixPath(path)
    in_folder = file.parent.name == "requirements" and file.suffix in (".txt", ".in")
    return in_folder or bool(_MANIFEST.fullmatch(file.name))


def dependency_key(name: str) -> str:
    """Package indexes do not tell `Foo_bar` from `foo-bar`."""
    return re.sub(r"[_.]", "-", name.casefold())


@lru_cache(maxsize=32)
def keys_in(path: str, content: bytes) -> Entries | None:
    """Each key of a configuration file. None if the file does not parse."""
    found = defaultdict(list)
    try:
        for owners, key, value in islice(_keys(path, content), _MOST_KEYS):
            parts = value if isinstance(value, list) else [value]
            scalars = [_spelled(part) for part in parts if not isinstance(part, dict | list)]
            expression = ", ".join(scalars)
            if len(expression) > LONGEST_EXPRESSION:
                scalars, expression = [], ""
            found[key].append(Definition(owners, expression, frozenset(map(standard, scalars))))
    except (ValueError, yaml.YAMLError, RecursionError):
        return None
    return {key: tuple(each) for key, each in found.items()}


@lru_cache(maxsize=64)
def dependencies_in(path: str, content: bytes) -> Entries | None:
    """Each dependency of a manifest, under its `dependency_key`. None if it does not parse."""
    found = defaultdict(list)
    try:
        for name, requirement in _requirements(path, content):
            asked = Definition(expression=requirement.strip(), values=versions_in(requirement))
            # People call github.com/spf13/cobra/v2 "cobra". But @types/node is not Node.
            last = re.sub(r"[/.]v\d+$", "", name).rpartition("/")[2]
            for spelling in {name} if name.startswith("@") else {name, last}:
                found[dependency_key(spelling)].append(asked)
    except (ValueError, RecursionError):
        return None
    return {name: tuple(each) for name, each in found.items()}


def _keys(path: str, content: bytes) -> Iterator[tuple[tuple[str, ...], str, object]]:
    """Each key with the tables around it, innermost first, and its value."""
    text, suffix = content.decode("utf-8-sig"), PurePosixPath(path.lower()).suffix
    if suffix == ".toml":
        yield from _walk(tomllib.loads(text))
    elif suffix in (".yaml", ".yml"):
        # The base loader keeps each value as it is written, so 3.10 does not become 3.1.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        yield from _walk(list(yaml.load_all(text, loader)))
    elif suffix in _STRUCTURED:
        yield from _walk(parse_json(text))
    else:
        section: tuple[str, ...] = ()
        for match in filter(None, map(_FLAT_LINE.match, text.splitlines())):
            if match[1]:
                section = (match[1],)
            else:
                yield section, match[2], match[3].partition(" #")[0].strip().strip("\"'")


def _walk(
    data: object, owners: tuple[str, ...] = (), seen: set[int] | None = None
) -> Iterator[tuple[tuple[str, ...], str, object]]:
    seen = set() if seen is None else seen
    if isinstance(data, dict):
        for key, value in data.items():
            yield owners, str(key), value
            yield from _walk(value, (str(key), *owners), seen)
    elif isinstance(data, list) and id(data) not in seen:
        seen.add(id(data))
        for item in data:
            yield from _walk(item, owners, seen)


def _spelled(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool | None) else str(value)


def _requirements(path: str, content: bytes) -> Iterator[tuple[str, str]]:
    """Each dependency's name, and what is asked of its version."""
    file, text = PurePosixPath(path), content.decode("utf-8-sig")
    if file.suffix in (".json", ".toml") or file.name == "Pipfile":
        yield from _in_tables("Pipfile.toml" if file.name == "Pipfile" else path, content)
    elif file.name == "go.mod":
        yield from _GO_REQUIREMENT.findall(text)
    elif file.name == "pom.xml":
        properties = dict(re.findall(r"<([\w.-]++)>([^<]++)</\1>", text))
        for name, version in _XML_DEPENDENCY.findall(text):
            yield name, properties.get(version[2:-1], "") if version.startswith("$") else version
    elif file.name == "Gemfile":
        yield from _QUOTED.findall("\n".join(re.findall(r"(?m)^[ \t]*+gem .*", text)))
    elif file.name.startswith("build.gradle"):
        yield from re.findall(r"""["'][\w.-]++:([\w.-]++)(?::(\d[^"'\n]*+))?["']""", text)
    else:
        quoted = [each for each, _ in _QUOTED.findall(text)]
        lines = quoted if file.suffix == ".py" else text.splitlines()
        yield from _PYTHON_REQUIRES.findall(text)
        for name, requirement in _python_requirements(lines):
            # Outside a list of requirements, only a version tells one from any other word.
            if file.stem != "setup" or re.match(r"([<>]|[=!~]=)", requirement):
                yield name, requirement


def _in_tables(path: str, content: bytes) -> Iterator[tuple[str, str]]:
    for owners, key, value in _keys(path, content):
        in_table = bool(owners and _DEPENDENCY_TABLE.search(owners[0]))
        if key in ("requires-python", "rust-version"):
            yield key.replace("requires-", "").replace("-version", ""), str(value)
        elif isinstance(value, list) and (in_table or re.search("dependenc|requires", key)):
            yield from _python_requirements([each for each in value if isinstance(each, str)])
        elif in_table and "setuptools" not in owners:
            yield key, str(value.get("version", "") if isinstance(value, dict) else value)


def _python_requirements(lines: list[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        if match := _REQUIREMENT.fullmatch(line.partition(" #")[0].strip(" \t\\")):
            requirement = match[2] or ""
            yield match[1], "" if requirement.startswith("@") else requirement
