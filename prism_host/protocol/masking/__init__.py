"""Keeps credentials out of stored text, and leaves everything around them as it was written."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from prism_host.protocol.hashing import digest
from prism_host.protocol.masking.assignments import find_assigned
from prism_host.protocol.masking.logins import find_logins
from prism_host.protocol.masking.names import kind_named
from prism_host.protocol.masking.shapes import find_shaped
from prism_host.protocol.masking.values import MARK, Place, Secret, is_secret

# Masking one secret can uncover its neighbour. The bound keeps the time linear.
_MOST_PASSES = 4
# As in {"name": "DB_PASSWORD", "value": "..."}.
_NAMING_KEYS = ("name", "key")
_VALUE_KEYS = ("value", "default")
_MARKED_KIND = re.compile(rf"{re.escape(MARK)}([\w .]{{1,40}})\]")


def hash_if_secret(name: str) -> str:
    """For an id, which must still tell things apart."""
    return digest(name)[:32] if mask_secrets(name)[1] else name


def mask_secrets(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced by the name of its kind, and a warning for each kind."""
    kinds: list[str] = []
    for _ in range(_MOST_PASSES):
        pieces, position = [], 0
        for secret in _secrets_in(text):
            if secret.start >= position:
                pieces += [text[position : secret.start], f"{MARK}{secret.kind}]"]
                kinds.append(secret.kind)
            position = max(position, secret.end)
        if not pieces:
            break
        text = "".join([*pieces, text[position:]])
    return text, [_warning(kind) for kind in dict.fromkeys(kinds)]


def mask_json(value: Any, *, owner: str = "", by_name: bool = True) -> tuple[Any, list[str]]:
    """The same for every text inside a JSON value, and for each value whose key names a secret.

    `owner` names the thing that the value describes, such as a variable with a `value` prop.
    """
    warnings: list[str] = []

    def masked(part: Any, name: str = "") -> Any:
        if isinstance(part, dict):
            label = next((part[key] for key in _NAMING_KEYS if isinstance(part.get(key), str)), "")
            return {
                masked(key): masked(item, (label or name) if key in _VALUE_KEYS else str(key))
                for key, item in part.items()
            }
        if isinstance(part, list):
            return [masked(item, name) for item in part]
        if isinstance(part, str):
            part, found = mask_secrets(part)
            warnings.extend(found)
        kind = kind_named(name) if by_name and type(part) in (str, int) else None
        if kind and is_secret(str(part), name, kind, Place.LITERAL):
            warnings.append(_warning(kind.label))
            return f"{MARK}{kind.label}]"
        return part

    return masked(value, owner), list(dict.fromkeys(warnings))


def marked_kinds(text: str) -> list[str]:
    """The kind of each secret that has been masked in the text."""
    return _MARKED_KIND.findall(text)


def _secrets_in(text: str) -> Iterator[Secret]:
    """In order. Of two that start together, the one that is known by its shape comes first."""
    found = chain(find_shaped(text), find_logins(text), find_assigned(text))
    for secret in sorted(found, key=lambda secret: secret.start):
        if MARK not in text[secret.start : secret.end + 1]:
            yield secret


def _warning(kind: str) -> str:
    return f"A secret ({kind}) was masked before storing. Consider rotating it."
