"""Reads changes and values in English prose, by rule. What it finds is only ever proposed."""

from trigraph.statements.reader import find_changes, find_contradictions
from trigraph.statements.shapes import Change, KnownEntity
from trigraph.statements.values import find_values

__all__ = ["Change", "KnownEntity", "find_changes", "find_contradictions", "find_values"]
