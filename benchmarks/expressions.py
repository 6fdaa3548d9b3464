"""`python -m benchmarks.expressions`: finds regular expressions that take more than linear time.

It reads every expression in the source, and times each on the texts likeliest to slow it.
"""

import ast
import os
import re
import tomllib
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from re import _constants as opcodes
from re import _parser
from time import thread_time
from typing import NamedTuple

import django

ROOT = Path(__file__).parents[1]
# These need not be linear: their callers cut the text to a few hundred characters first.
SHORT_INPUT = (
    "migration.history.releases:_VERSION",
    "migration.readers.supersessions:_OTHER_SUBJECT",
    "trigraph.phrases:_ADDRESS",
    *(f"trigraph.statements.{module}:" for module in ("clause", "outline", "reader", "rules")),
)
_SIZES = (250, 1000, 4000, 16_000, 64_000)
# Four times the text takes a linear expression four times as long, and a quadratic one sixteen.
_MOST_GROWTH = 10
# Shorter times are noise.
_LEAST_SECONDS = 0.02
_WITH_FLAGS_AT = {
    "compile": 1,
    "search": 2,
    "match": 2,
    "fullmatch": 2,
    "findall": 2,
    "finditer": 2,
}
_FUNCTIONS = {*_WITH_FLAGS_AT, "finditer", "sub", "subn", "split"}
_REPEATS = (opcodes.MAX_REPEAT, opcodes.MIN_REPEAT, opcodes.POSSESSIVE_REPEAT)
_CHARACTERS = ' a1A-\n.*_/@:[(#\t,="\ue000\u3042'


class Expression(NamedTuple):
    # "module:NAME", or "module:function" for one that is written where it is used.
    name: str
    pattern: re.Pattern
    # Whether it is only ever tried at one position.
    is_anchored: bool

    def run(self, text):
        text = text.encode() if isinstance(self.pattern.pattern, bytes) else text
        if self.is_anchored:
            self.pattern.match(text)
        else:
            self.pattern.findall(text)


def main():
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
    django.setup()
    expressions = [each for each in all_expressions() if not each.name.startswith(SHORT_INPUT)]
    slow = []
    for each in expressions:
        attacks = (attack for attack in attacks_on(each.pattern) if _is_slow(each, *attack))
        if attack := next(attacks, None):
            slow.append(f"{each.name} is slow on {attack[0]!r}, then {attack[1]!r} repeated.")
    print(f"{len(expressions) - len(slow)} of {len(expressions)} expressions take linear time.")
    raise SystemExit("\n".join(slow) or None)


def _is_slow(expression, opening, piece):
    before = 0.0
    for size in _SIZES:
        began = thread_time()
        expression.run(opening + piece * (size // len(piece)) + "\0\n\n")
        seconds = thread_time() - began
        if seconds > _LEAST_SECONDS and before:
            return seconds > _MOST_GROWTH * before
        before = seconds
    return False


def all_expressions():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["mypy"]["packages"]
    paths = sorted(path for package in packages for path in (ROOT / package).rglob("*.py"))
    sources = {path: path.read_text() for path in paths}
    everything = "".join(sources.values())
    for path, source in sources.items():
        if re.search(r"\bre\.\w+\(|\bpattern\(", source):
            module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            tree = ast.parse(source)
            yield from _named(module, tree, source, everything)
            yield from _inline(module, tree)


def _named(module, tree, source, everything):
    for statement in tree.body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            name = statement.targets[0].id
            if not (patterns := list(_patterns_in(getattr(module, name)))):
                continue
            uses = re.findall(rf"\b{name}\.(\w+)", source if name[0] == "_" else everything)
            is_anchored = bool(uses) and set(uses) <= {"match", "fullmatch"}
            for pattern in patterns:
                whole = _to_the_end(pattern) if is_anchored and "fullmatch" in uses else pattern
                yield Expression(f"{module.__name__}:{name}", whole, is_anchored)


def _patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _patterns_in(part)


def _inline(module, tree):
    def value_of(node):
        return eval(compile(ast.Expression(node), module.__file__, "eval"), dict(vars(module)))

    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        for node in ast.walk(function):
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), method)) if method in _FUNCTIONS:
                    flags = node.args[_WITH_FLAGS_AT.get(method, len(node.args)) :]
                    # One that is built from a function's own values is tried through its reader.
                    with suppress(NameError):
                        pattern = re.compile(value_of(node.args[0]), *map(value_of, flags))
                        pattern = _to_the_end(pattern) if method == "fullmatch" else pattern
                        name = f"{module.__name__}:{function.name}"
                        yield Expression(name, pattern, method.endswith("match"))


def _to_the_end(pattern):
    return re.compile(rf"(?:{pattern.pattern})\Z", pattern.flags)


def attacks_on(pattern):
    """Pairs of an opening and a piece to repeat: the way to each repetition, and what feeds it."""
    attacks = {("", character) for character in " a1\n"}

    def spell(parts, opening):
        """A short text that `parts` match. Notes the attacks on the way."""
        text = ""
        for opcode, argument in parts:
            so_far = opening + text
            if opcode in _REPEATS:
                least, most, body = argument
                piece = spell(body, so_far)
                if most > 1000:
                    choices = body[0][1][1] if body[0][0] is opcodes.BRANCH else [body]
                    pieces = [spell(choice, so_far) for choice in choices[:4]]
                    for each in [*_characters_of(*body[0]), *pieces]:
                        attacks.update(
                            {(so_far, each), ("", so_far + each), (so_far, piece + each)}
                        )
                text += piece * least
            elif opcode is opcodes.BRANCH:
                text += [spell(branch, so_far) for branch in argument[1]][0]  # noqa: RUF015
            elif opcode in (opcodes.SUBPATTERN, opcodes.ATOMIC_GROUP):
                text += spell(argument[-1] if opcode is opcodes.SUBPATTERN else argument, so_far)
            elif opcode in (opcodes.ASSERT, opcodes.ASSERT_NOT):
                around = spell(argument[1], so_far)
                text += around if (opcode, argument[0]) == (opcodes.ASSERT, -1) else ""
            else:
                text += "".join(_characters_of(opcode, argument)[:1])
        return text

    spell(_parser.parse(pattern.pattern, pattern.flags), "")
    return sorted((opening, piece) for opening, piece in attacks if piece)


def _characters_of(opcode, argument):
    if opcode is opcodes.LITERAL:
        return [chr(argument)]
    if opcode not in (opcodes.IN, opcodes.ANY, opcodes.NOT_LITERAL):
        return []
    one = re._compiler.compile(_parser.SubPattern(_parser.State(), [(opcode, argument)]), re.U)
    return [each for each in _CHARACTERS if one.match(each)][:6] or ["'"]


if __name__ == "__main__":
    main()
