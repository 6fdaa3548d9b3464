"""Where a source file defines a name, by its syntax tree.

Each place where the name stands as a word is looked up in the tree, and its parent node says
whether it is a definition. That costs far less than listing all that a file defines.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib import import_module
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser, Tree

from prism_host.local.code.values import LONGEST_EXPRESSION, literals_in

_GRAMMARS = {
    ("python", "language"): ".py .pyi",
    ("javascript", "language"): ".js .jsx .mjs .cjs",
    ("typescript", "language_typescript"): ".ts .mts .cts",
    ("typescript", "language_tsx"): ".tsx",
    ("go", "language"): ".go",
    ("rust", "language"): ".rs",
    ("java", "language"): ".java",
    ("c", "language"): ".c",
    ("cpp", "language"): ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .inl",
}
_GRAMMAR_OF = {suffix: key for key, suffixes in _GRAMMARS.items() for suffix in suffixes.split()}

# Node types, across the grammars, whose `name` field defines a name.
_FUNCTIONS = {
    *("function_definition", "function_declaration", "generator_function_declaration"),
    *("function_expression", "function_signature", "function_item", "function_signature_item"),
    *("method_definition", "method_declaration", "method_signature", "method_elem"),
    *("abstract_method_signature", "annotation_type_element_declaration"),
    *("macro_definition", "preproc_function_def"),
}
_TYPES = {
    *("class", "class_definition", "class_declaration", "abstract_class_declaration"),
    *("interface_declaration", "enum_declaration", "record_declaration", "internal_module"),
    *("type_alias_declaration", "annotation_type_declaration", "type_spec", "type_alias"),
    *("struct_item", "enum_item", "trait_item", "type_item", "union_item", "mod_item"),
    *("alias_declaration", "concept_definition", "namespace_definition"),
}
# C and C++ use these to mention a type too. Only one with a body defines it.
_SPECIFIERS = {"struct_specifier", "class_specifier", "enum_specifier", "union_specifier"}
# Node types that give a name a value, with the field that holds the name.
_VARIABLES = {
    **dict.fromkeys(["variable_declarator", "const_spec", "var_spec", "const_item"], "name"),
    **dict.fromkeys(["static_item", "preproc_def", "enumerator", "enum_variant"], "name"),
    **dict.fromkeys(["enum_constant", "enum_assignment", "enum_body"], "name"),
    **dict.fromkeys(["public_field_definition", "property_signature", "field_declaration"], "name"),
    **dict.fromkeys(["assignment", "assignment_expression"], "left"),
    "field_definition": "property",
    "pair": "key",
}
# These give a name a value in one call or signature, and define nothing.
_ARGUMENTS = {
    **dict.fromkeys(["keyword_argument", "default_parameter", "typed_default_parameter"], "name"),
    "assignment_pattern": "left",
    "field_initializer": "field",
    "keyed_element": "key",
}
# What may stand between a name and the node that defines it, as in `self.name = 1`.
_WRAPPERS = {
    "attribute": "attribute",
    "member_expression": "property",
    "qualified_identifier": "name",
    "template_function": "name",
}
_PLAIN_WRAPPERS = {"string", "literal_element", "reference_declarator", "parenthesized_declarator"}
_DECLARATIONS = {"function_definition", "declaration", "field_declaration", "type_definition"}
_BODIES = _FUNCTIONS | {"arrow_function", "func_literal", "lambda", "constructor_declaration"}
_CALLABLES = {"arrow_function", "function_expression", "class", "lambda", "func_literal"}
_WORD = re.compile(r"[\w$]+")
_MOST_OCCURRENCES = 2000


@dataclass(frozen=True)
class Definition:
    """One place where a file defines a name or gives it a value."""

    # What holds it, innermost first: classes and modules, or a configuration file's tables.
    owners: tuple[str, ...] = ()
    # The value as it is written, and what a record could give for it.
    expression: str = ""
    values: frozenset[str] = frozenset()
    # A local variable or an argument: it can bear out a value, but it is no symbol.
    is_local: bool = False
    is_type: bool = False
    # The words of a type's first line, among which are its base classes.
    header: frozenset[str] = frozenset()
    # Hashes of its words, by which a renamed or rewritten definition is told.
    words: frozenset[int] = frozenset()


@lru_cache(maxsize=5000)
def is_parsed(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _GRAMMAR_OF


def word_pattern(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode(errors="replace")))


def definitions_in(path: str, content: bytes, name: str) -> tuple[Definition, ...] | None:
    """The definitions of `name`. None if one could be hidden in a part that does not parse."""
    if name.encode(errors="replace") not in content or not word_pattern(name).search(content):
        return ()
    root = _parse(_GRAMMAR_OF[PurePosixPath(path).suffix.lower()], content).root_node
    found = [_with_named_value(each, root, content) for each in _definitions(root, content, name)]
    return None if root.has_error and all(each.is_local for each in found) else tuple(found)


@cache
def _language(grammar: tuple[str, str]) -> Language:
    package, function = grammar
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


@lru_cache(maxsize=32)
def _parse(grammar: tuple[str, str], content: bytes) -> Tree:
    return Parser(_language(grammar)).parse(content)


def _definitions(root: Node, content: bytes, name: str) -> Iterator[Definition]:
    for count, match in enumerate(word_pattern(name).finditer(content)):
        node = root.descendant_for_byte_range(*match.span())
        if count == _MOST_OCCURRENCES:
            return
        # Anything longer than the word is a comment or a string that merely holds it.
        if node and node.byte_range == match.span() and (found := _definition(node, name)):
            yield found


def _with_named_value(definition: Definition, root: Node, content: bytes) -> Definition:
    """`LIMIT = DEFAULT_LIMIT` has the values of the constant that it names."""
    if definition.values or not _WORD.fullmatch(definition.expression):
        return definition
    named = _definitions(root, content, definition.expression)
    return replace(definition, values=frozenset().union(*(each.values for each in named)))


def _definition(word: Node, name: str) -> Definition | None:
    node, qualifiers = _unwrapped(word)
    if (parent := node.parent) is None:
        return None
    kind = parent.type
    is_type = kind in _TYPES or (kind in _SPECIFIERS and bool(parent.child_by_field_name("body")))
    if (is_type or kind in _FUNCTIONS) and _is_field(node, "name"):
        header = _words(_text(parent).partition("{")[0].partition(":\n")[0]) if is_type else ()
        return Definition(
            _owners(parent), is_type=is_type, header=frozenset(header), words=_hashes(parent, name)
        )
    is_declared = kind in _DECLARATIONS and _is_field(node, "declarator")
    if not is_declared and not _is_field(node, _VARIABLES.get(kind) or _ARGUMENTS.get(kind)):
        return None
    value = _value_of(node, parent)
    expression = _text(value).strip() if value else ""
    if expression.startswith(("require(", "await import(")):
        return None
    is_callable = kind == "function_definition" or bool(value and value.type in _CALLABLES)
    is_member = qualifiers[-1:] in (["self"], ["this"]) or kind == "field_declaration"
    is_constant = name.isupper() and kind != "assignment_expression"
    if is_callable or len(expression) > LONGEST_EXPRESSION:
        expression = ""
    return Definition(
        owners=(*(each for each in qualifiers if each not in ("self", "this")), *_owners(parent)),
        expression=" ".join(expression.split()),
        values=literals_in(expression),
        is_local=kind in _ARGUMENTS
        or (not (is_callable or is_member or is_constant) and _is_in_function(parent)),
        is_type=kind == "type_definition",
        words=_hashes(parent, name),
    )


def _unwrapped(node: Node) -> tuple[Node, list[str]]:
    """The outermost node that still only names the word, and the words that qualify it."""
    qualifiers: list[str] = []
    while parent := node.parent:
        if _is_field(node, _WRAPPERS.get(parent.type)):
            before = (parent.text or b"")[: node.start_byte - parent.start_byte]
            qualifiers += reversed(_words(before.decode(errors="replace")))
        elif parent.type not in _PLAIN_WRAPPERS and not (
            parent.type.endswith("_declarator") and _is_field(node, "declarator")
        ):
            break
        node = parent
    return node, [each for each in qualifiers if each != "prototype"]


def _value_of(name: Node, parent: Node) -> Node | None:
    if parent.type == "enum_body":
        return None
    holder = name if name.type == "init_declarator" else parent
    fields = ("value", "right", "default_value", "arguments")
    return next(filter(None, map(holder.child_by_field_name, fields)), None)


def _owners(definition: Node) -> tuple[str, ...]:
    owners: list[str] = []
    if receiver := definition.child_by_field_name("receiver"):
        owners += _words(_text(receiver).partition("[")[0])[-1:]
    for node in _ancestors(definition):
        if node.type == "impl_item":
            holders = [node.child_by_field_name("type"), node.child_by_field_name("trait")]
        elif node.type in _TYPES | _SPECIFIERS:
            holders = [node.child_by_field_name("name")]
        elif node.type == "type_definition":
            holders = [node.child_by_field_name("declarator")]
        else:
            holders = [node.child_by_field_name(_VARIABLES.get(node.type, "none"))]
        for holder in filter(None, holders):
            owners += _words(_text(holder).partition("<")[0])[-1:]
    return tuple(owners)


def _is_in_function(node: Node) -> bool:
    for ancestor in _ancestors(node):
        if ancestor.type in _BODIES or ancestor.type in _TYPES:
            return ancestor.type in _BODIES
    return False


def _ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def _is_field(node: Node, field: str | None) -> bool:
    return bool(field and node.parent and node in node.parent.children_by_field_name(field))


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _hashes(node: Node, name: str) -> frozenset[int]:
    return frozenset(hash(word) for word in _words(_text(node)[:20_000]) if word != name)
