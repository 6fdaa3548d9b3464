"""Frontmatter as people write it, which is often not YAML."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import yaml

from migration.readers.drafts import UnreadableError
from prism_host.protocol import limits
from prism_host.protocol.frontmatter import split_frontmatter

_KEY = re.compile(r"^([\w-][\w -]*):(?!//)(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"(?>.*?\{\{).*\}\}")
_USUAL_KEYS = {
    *("title", "type", "status", "state", "date", "created", "updated"),
    *("tags", "aliases", "description", "supersedes", "superseded by"),
}

Fields = dict[str, list[str]]


@dataclass(frozen=True)
class Frontmatter:
    # Each key, in lower case, with its values as text.
    fields: Fields = field(default_factory=dict)
    written: str = ""

    def without(self, names: Collection[str]) -> str:
        """As it was written, but for these keys and for those that were never filled in."""

        def kept(entry: re.Match[str]) -> str:
            is_blank = re.fullmatch(r"""[\s"'\[\]]*(\{\{[^{}]*\}\}[\s"'\[\]]*)?""", entry[2])
            return "" if is_blank or field_name(entry[1]) in names else entry[0]

        lines = _KEY.sub(kept, self.written).split("\n")
        return "\n".join(line for line in lines if line.strip())


def read_frontmatter(text: str, warnings: list[str]) -> tuple[Frontmatter, str]:
    """The frontmatter, and the rest of the file."""
    found = split_frontmatter(text)
    keys = _KEY.findall(found.frontmatter)
    # Two rules around some prose are not frontmatter, though it may open with "Warning:".
    if all(key[0].isupper() and field_name(key) not in _USUAL_KEYS for key, _ in keys):
        return Frontmatter(), text
    loaded = _load(found.frontmatter)
    if loaded is None:
        warnings.append("its frontmatter is not valid YAML, so each key was read on its own.")
        loaded = {}
        for key, value in keys:
            loaded |= _load(f"{key}:{value}") or {key: _read_loosely(value)}
    # A comment would otherwise swallow `tags: #status/done`.
    loaded |= {key: value.split() for key, value in keys if re.match(r" *#\w", value)}
    fields = {field_name(key): _texts(value) for key, value in loaded.items()}
    return Frontmatter(fields, found.frontmatter), found.body


def field_name(key: str) -> str:
    return re.sub(r"[\s_-]+", " ", key.strip().lower())


def _load(block: str) -> dict[str, Any] | None:
    try:
        _refuse_bombs(block)
        # The base loader makes only text, lists and mappings, so `010` and `no` stay as written.
        loaded = yaml.load(block, yaml.CBaseLoader)
    except yaml.YAMLError:
        return None
    return loaded if isinstance(loaded, dict) else None


def _refuse_bombs(block: str) -> None:
    depth = aliases = 0
    for event in yaml.parse(block, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > limits.NESTING.maximum:
            raise UnreadableError(limits.NESTING.error().message)
        if aliases > limits.YAML_ALIASES.maximum:
            raise UnreadableError(limits.YAML_ALIASES.error().message)


def _read_loosely(value: str) -> list[str]:
    value = value.strip()
    if value.startswith("[") and value.endswith("]"):
        return [part.strip(" \t\n\"'") for part in value[1:-1].split(",")]
    return [value.strip("\"'")]


def _texts(value: object) -> list[str]:
    """Nested values are never walked, so aliases cannot multiply the work."""
    values = value if isinstance(value, list) else [value]
    # An escape in quotes can spell what a database cannot store.
    texts = (" ".join(each.replace("\0", "").split()) for each in values if isinstance(each, str))
    return [text for text in texts if text and not _PLACEHOLDER.match(text)]
