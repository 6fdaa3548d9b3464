"""An entity's props: JSON values by name, where null means that a prop is not set."""

import re
from collections.abc import Mapping
from typing import Any

from prism_core.schemas import shown
from prism_host.protocol import limits
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.masking import mask_json, mask_secrets

Props = dict[str, Any]

NAME = "name"
LONGEST_NAME = 200

_EVENT = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[_.-][A-Za-z0-9]+)*")
_CONJUNCTION = re.compile(r"[_.-](?:and|then|plus|or)[_.-]", re.IGNORECASE)


def same(one: Any, other: Any) -> bool:
    """Equal as JSON, where true is not 1."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def differing(new: Mapping[str, Any], old: Mapping[str, Any]) -> Props:
    """The part of `new` that would change `old`."""
    return {prop: value for prop, value in new.items() if not same(value, old.get(prop))}


def typed_as_held(new: Mapping[str, Any], held: Mapping[str, Any]) -> Props:
    """Clients often send any value as text, and "5432" over 5432 is no change."""
    return {
        prop: held[prop] if prop in held and value == shown(held[prop]) else value
        for prop, value in new.items()
    }


def applied(changes: Mapping[str, Any], old: Mapping[str, Any]) -> Props:
    return {prop: value for prop, value in {**old, **changes}.items() if value is not None}


def clean_props(props: Mapping[str, Any], key: str) -> tuple[Props, list[str]]:
    """The props as they may be stored, with secrets masked, and warnings.

    The entity's key may say that its `value` is a secret, as an EnvVar's DB_PASSWORD does.
    """
    limits.PROPS_CHARACTERS.check(len(shown(props)))
    cleaned, warnings = mask_json({prop.strip(): value for prop, value in props.items()}, owner=key)
    if not all(0 < len(prop) <= LONGEST_NAME for prop in cleaned):
        raise InvalidError(
            "invalid_prop",
            f"A prop's name must have 1 to {LONGEST_NAME} characters.",
            "Use a short one, such as url or status.",
        )
    if cleaned.get(NAME) is not None:
        cleaned[NAME] = clean_name(cleaned[NAME], "A name")
    return cleaned, warnings


def clean_name(value: Any, subject: str) -> str:
    name = str(value).strip() if type(value) in (str, int, float) else ""
    if not 0 < len(name) <= LONGEST_NAME:
        raise InvalidError(
            "invalid_name",
            f"{subject} must be a text of 1 to {LONGEST_NAME} characters.",
            "Give what people call it, and keep anything longer in another prop.",
        )
    return mask_secrets(name)[0]


def check_event_type(event_type: str) -> None:
    if len(event_type) > 64 or not _EVENT.fullmatch(event_type) or _CONJUNCTION.search(event_type):
        raise InvalidError(
            "invalid_event_type",
            f"{event_type!r} is not one event's code.",
            "Use one code, such as renamed or host_moved. For two events, make two transitions.",
        )
