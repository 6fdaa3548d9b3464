"""Values as code and prose spell them, reduced to one spelling so that they can be compared."""

import ast
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

LONGEST_EXPRESSION = 400

_DIGITS = r"0[xX][0-9a-fA-F_]+|0[bo][0-7_]+|\d[\d_']*+(?:\.\d+)*+(?:[eE][-+]?\d{1,2}\b)?"
_NUMBER = rf"(?<![\w.])(?P<number>(?:(?<![\w)])-)?(?:{_DIGITS}))\w*"
_LITERAL = re.compile(
    rf"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)|{_NUMBER}"""
    r"|\b(?P<word>true|false|none|null|nil)\b",
    re.IGNORECASE | re.ASCII,
)
_SAME_WORDS = {
    **dict.fromkeys(["on", "yes", "enabled"], "true"),
    **dict.fromkeys(["off", "no", "disabled"], "false"),
    **dict.fromkeys(["none", "nil"], "null"),
}
_NUMBER_WITH_UNIT = re.compile(rf"(-?(?:{_DIGITS}))[a-zA-Z%]{{0,3}}", re.ASCII)
_VERSION = re.compile(r"(<|!=)?=?\s*v?(\d++(?:\.\d++)*+)", re.ASCII)
_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.LShift: lambda number, bits: number * 2.0**bits,
    ast.Pow: lambda number, power: float(number) ** power,
}


def standard(text: str) -> str:
    """One spelling for 1000, 1_000, 1e3 and 1000.0, and one for true, True and on."""
    text = text.strip().casefold()
    if found := _NUMBER_WITH_UNIT.fullmatch(text):
        digits = found[1].replace("_", "").replace("'", "")
        with suppress(ValueError):
            return str(int(digits, 0))
        with suppress(InvalidOperation):
            return format(Decimal(digits).normalize(), "f")
    return _SAME_WORDS.get(text, text)


def literals_in(expression: str) -> frozenset[str]:
    """What a record could give as this value: `60 * 5` is 300, and has a 60 and a 5."""
    if len(expression) > LONGEST_EXPRESSION:
        return frozenset()
    found = {
        standard(match["text"] if match["quote"] else match["number"] or match["word"])
        for match in _LITERAL.finditer(expression)
    }
    numbers = re.sub(_NUMBER, lambda match: standard(match["number"]), expression)
    with suppress(SyntaxError, ValueError, KeyError, ArithmeticError, RecursionError):
        if re.fullmatch(r"[\d\s.()*/+<-]+", numbers):
            found.add(standard(repr(_worked_out(ast.parse(numbers.strip(), mode="eval").body))))
    return frozenset(found)


def _worked_out(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number
        case ast.BinOp(left, sign, right):
            result: float = _OPERATORS[type(sign)](_worked_out(left), _worked_out(right))
            return result
    raise ValueError


def versions_in(requirement: str) -> frozenset[str]:
    """The versions that a requirement asks for. `>=4.2,<5` asks for 4.2 and not for 5."""
    bounds = _VERSION.findall(requirement)
    asked = {version for excluded, version in bounds if not excluded}
    return frozenset(asked or {version for _, version in bounds})


def is_version_of(stated: str, version: str) -> bool:
    """Whether "18" or "18.2" describes the version 18.2.0."""
    return f"{version}.0.0.".startswith(f"{stated}.")
