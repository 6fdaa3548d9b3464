"""Reads changes and values in English prose, by rule. What it finds is only ever proposed.

The rules take a tenth of a second to compile, so they are loaded when a text is first read.
"""

from collections.abc import Sequence

from trigraph.statements.shapes import Change, KnownEntity
from trigraph.statements.values import find_values

__all__ = ["Change", "KnownEntity", "find_changes", "find_contradictions", "find_values"]


def find_changes(text: str, known: Sequence[KnownEntity]) -> list[Change]:
    """What the text says has changed about the known entities, and is news."""
    from trigraph.statements import reader

    return reader.read(text, known, reader.CHANGE_READERS)


def find_contradictions(text: str, known: Sequence[KnownEntity]) -> list[Change]:
    """The values that the text gives for props which are known to have others."""
    from trigraph.statements import reader, rules

    props = {entity.key: entity.props for entity in known}
    found = reader.read(text, known, [rules.read_values])
    return [each for each in found if each.prop and each.prop in props[each.subject]]
