"""Other spellings of a todo's arguments, which the server and the spool both accept."""

import re
from typing import Any

_OTHER_PRIORITIES = {"urgent": "critical", "high": "important", "medium": "normal"}
_LABEL = re.compile(
    r"(?:(?P<place>[^/]++)/)?(?:todo[ #-]*+|#)?(?P<number>[0-9]++)(?: \[[a-z_]++\])*+",
    re.IGNORECASE,
)


def as_priority(word: Any) -> Any:
    return _OTHER_PRIORITIES.get(word.lower(), word.lower()) if isinstance(word, str) else word


def as_number(label: Any) -> Any:
    found = _LABEL.fullmatch(label.strip()) if isinstance(label, str) else None
    return found["number"] if found else label


def with_labels_project(arguments: dict[str, Any]) -> dict[str, Any]:
    """A number given as PID-7K2MQ/TODO-3 is that project's, whichever project is open."""
    found = _LABEL.fullmatch(str(arguments.get("number")).strip())
    return arguments | {"pid": found["place"]} if found and found["place"] else arguments
