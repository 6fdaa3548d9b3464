"""Turns what a text mentions into anchors: only what is true of the checkout at that moment."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from pydantic import ValidationError

from prism_host.local.code import branches
from prism_host.local.code.configuration import dependencies_in, dependency_key, is_manifest
from prism_host.local.code.definitions import Definition
from prism_host.local.code.files import is_own_code, is_test, kind_of_names_in
from prism_host.local.code.mentions import Mention, Sentence, find_mentions
from prism_host.local.code.trees import Checkout, Tree
from prism_host.local.code.values import is_version_of, standard
from prism_host.local.locate import checkout_key
from prism_host.protocol.anchors import (
    MOST_ANCHORS,
    MOST_PATHS,
    Anchor,
    Anchoring,
    AnchorKind,
    Claims,
)

Found = list[tuple[str, Definition]]

MOST_FILES_PARSED = 25
_MOST_NAMES = 100
_MOST_PROPER_NAMES = 10
_MOST_MANIFESTS = 60
CONFIGURATION_FILES = ("*.toml", "*.yaml", "*.yml", "*.json", "*.env*", "*.ini", "*.cfg")


def anchor_now(checkout: Checkout, text: str, *, is_todo: bool = False) -> Anchoring:
    """The anchors of a text that is being written in this checkout. Mask its secrets first."""
    return Anchoring(
        anchors=find_anchors(checkout.disk, text, is_todo=is_todo),
        found_at=datetime.now(UTC),
        commit=checkout.head.commit,
        branch=checkout.head.branch,
        checkout=checkout_key(checkout.top),
        work=branches.current_work(checkout),
    )


def anchor_later(checkout: Checkout, claims: Claims) -> Anchoring | None:
    """The anchors of a stored text, at its own commit or date. None if git has neither."""
    text, is_todo = claims.text, bool(claims.todo_label)
    if _is_about_disk(checkout, claims):
        return anchor_now(checkout, text, is_todo=is_todo)
    commits = _commits_for(checkout, claims)
    found = {each: find_anchors(checkout.at(each), text, is_todo=is_todo) for each in commits}
    if not found:
        return None
    then = max(found, key=lambda each: sum(1 + bool(anchor.value) for anchor in found[each]))
    branch = claims.branch if _own_commit(checkout, claims) else None
    return Anchoring(
        anchors=found[then],
        found_at=claims.written_at or datetime.now(UTC),
        commit=then,
        branch=branch,
        work=branches.work_up_to(checkout, then, branch) if branch else None,
    )


def expect_later(checkout: Checkout, claims: Claims) -> None:
    """Call it for several texts before `anchor_later`, so that they share their searches."""
    trees: list[Tree] = [checkout.disk]
    if not _is_about_disk(checkout, claims):
        trees = list(map(checkout.at, _commits_for(checkout, claims)))
    names = _Names.among(find_mentions(claims.text, is_todo=bool(claims.todo_label)).names)
    for tree in trees:
        names.expect_in(tree)


def _is_about_disk(checkout: Checkout, claims: Claims) -> bool:
    return claims.is_about_disk or not checkout.work_tree


def _own_commit(checkout: Checkout, claims: Claims) -> str | None:
    is_id = re.fullmatch("[0-9a-f]{7,64}", claims.commit or "")
    return checkout.resolve(is_id[0]) if is_id else None


def _commits_for(checkout: Checkout, claims: Claims) -> list[str]:
    if own := _own_commit(checkout, claims):
        return [own]
    commits = branches.default_commits_at(checkout, claims.written_at)
    if commits or checkout.is_shallow:
        return commits
    # It is older than the history, so only what still holds can be anchored.
    return branches.default_commits_at(checkout, None)


def find_anchors(tree: Tree, text: str, *, is_todo: bool = False) -> tuple[Anchor, ...]:
    return tuple(dict.fromkeys(_Finder(tree, text, is_todo).anchors()))[:MOST_ANCHORS]


def manifests_in(tree: Tree) -> list[str]:
    found = [path for path in tree.files if is_manifest(path) and is_own_code(path)]
    return sorted(found, key=lambda path: (is_test(path), path.count("/")))[:_MOST_MANIFESTS]


def is_owned_by(definition: Definition, owner: str) -> bool:
    return not owner or owner in definition.owners


class _Names(NamedTuple):
    """A text's mentions, by how they are looked for."""

    code: list[Mention]
    words: list[Mention]
    # Of the words: those that may be a symbol's name, and those that may be a setting's.
    proper: list[Mention]
    valued: set[Mention]

    @classmethod
    def among(cls, mentions: Iterable[Mention]) -> Self:
        code: list[Mention] = []
        words: list[Mention] = []
        for mention in mentions:
            (code if mention.is_code or _is_constant(mention) else words).append(mention)
        del code[_MOST_NAMES:], words[5 * _MOST_NAMES :]
        proper = [each for each in words if each.is_proper][:_MOST_PROPER_NAMES]
        return cls(code, words, proper, set(list(filter(_may_have_value, words))[:_MOST_NAMES]))

    def expect_in(self, tree: Tree) -> None:
        tree.expect({each.name for each in self.code + self.proper})
        tree.expect({each.name for each in self.valued}, CONFIGURATION_FILES)


def _is_constant(mention: Mention) -> bool:
    """TIMEOUT is a name in "TIMEOUT is 30", but API is a word in "the API is slow"."""
    if not (mention.name[0].isupper() or mention.name.isupper()):
        return False
    gives_value = re.match(r"\W*(is|=|:|to|at|stays|defaults|was|remains)\b", mention.following)
    if mention.name.isupper():
        return len(mention.name) > 2 and bool(gives_value or Sentence(mention.following).numbers)
    return bool(gives_value and Sentence(mention.following).numbers)


class _Finder:
    def __init__(self, tree: Tree, text: str, is_todo: bool) -> None:
        self.tree = tree
        self.mentions = find_mentions(text, is_todo=is_todo)
        # The files and folders that each sentence names.
        self.named: dict[Sentence, list[str]] = {}
        # The files that define its symbols.
        self.defining: dict[Sentence, list[str]] = {}

    def anchors(self) -> Iterator[Anchor]:
        files = set()
        for name, sentence in self.mentions.paths[:_MOST_NAMES]:
            if paths := self.tree.ending_with(self._from_top(name)):
                files.add(name)
                self.named.setdefault(sentence, []).extend(paths)
                yield from _anchor("path", self._from_top(name), paths)
        names = _Names.among(each for each in self.mentions.names if each.token not in files)
        names.expect_in(self.tree)
        code, words, proper, valued = names
        for mention in code:
            paths = self.tree.files_with(mention.name)
            found = list(self._dependency(mention)) or list(self._name(mention, paths))
            defining = (path for each in found if each.kind == "symbol" for path in each.paths)
            self.defining.setdefault(mention.sentence, []).extend(defining)
            yield from found
        for mention in words:
            yield from (
                list(self._dependency(mention))
                or list(self._plain_word(mention, has_value=mention in valued))
                or (self._proper_name(mention) if mention in proper else ())
            )

    def _from_top(self, name: str) -> str:
        with suppress(ValueError):
            return Path(name).relative_to(self.tree.checkout.top).as_posix()
        return name

    @cached_property
    def _manifests(self) -> list[str]:
        return manifests_in(self.tree)

    @cached_property
    def _dependency_names(self) -> set[str]:
        contents = ((path, self.tree.read(path) or b"") for path in self._manifests)
        return {name for each in contents for name in dependencies_in(*each) or ()}

    def _dependency(self, mention: Mention) -> Iterator[Anchor]:
        # A version comes soon after its name: "Django 5.2", "react@18", "pinned httpx to 0.28".
        versions = re.findall(r"(?<![\d.])\d+(?:\.\d+)*", " ".join(_versions(mention)))[:1]
        if not (versions or mention.is_relied_on or mention.is_code):
            return
        if dependency_key(mention.token) not in self._dependency_names:
            return
        found = self._defined(self._manifests, "dependency", mention.token)
        found = _outside_tests(self._in_named_files(mention, found) or found)
        for version in versions:
            if holding := [
                path
                for path, definition in found
                if any(is_version_of(version, each) for each in definition.values)
            ]:
                yield from _anchor("dependency", mention.token, holding, value=version)
                return
        if found and (mention.is_relied_on or (mention.is_code and not self._symbols(mention))):
            yield from _anchor("dependency", mention.token, [path for path, _ in found])

    def _proper_name(self, mention: Mention) -> Iterator[Anchor]:
        # Most are no symbol, so only the few files that seem to define one are parsed.
        found = [each for each in self._symbols(mention, 3) if not is_test(each[0])]
        yield from self._located(mention, "symbol", mention.name, found)

    def _symbols(self, mention: Mention, most_files: int = MOST_FILES_PARSED) -> Found:
        paths = self.tree.files_with(mention.name)[:most_files]
        found = self._defined(filter(_has_symbols, paths), "symbol", mention.name)
        return [(path, definition) for path, definition in found if not definition.is_local]

    def _plain_word(self, mention: Mention, *, has_value: bool) -> Iterator[Anchor]:
        """A plain word is a name only with its value, or where the text says which file has it."""
        named = self.named.get(mention.sentence, [])
        paths = list(named)
        if has_value:
            paths += self.defining.get(mention.sentence, [])
            paths += self.tree.files_with(mention.name, CONFIGURATION_FILES)
        if not paths:
            return
        for kind in ("symbol", "key"):
            of_kind = [path for path in paths if kind_of_names_in(path) == kind]
            found = self._defined(of_kind[:MOST_FILES_PARSED], kind, mention.name)
            likely = [each for each in found if _is_likely(mention, each, found, named)]
            if values := list(self._values(mention, kind, likely, mention.name)):
                yield from values
            elif kind == "symbol":
                defined = [path for path, each in found if path in named and not each.is_local]
                if defined and _points_at_file(mention):
                    yield from _anchor(kind, mention.name, defined, names_file=True)

    def _name(self, mention: Mention, paths: list[str]) -> Iterator[Anchor]:
        named = [path for files in self.named.values() for path in files]
        paths = sorted(paths, key=lambda path: not _is_among(path, named))
        choices: list[tuple[AnchorKind, str, Found]] = []
        for kind in ("symbol", "key", "word"):
            of_kind = [path for path in paths if kind_of_names_in(path) == kind]
            # A name that the parsed code only uses is another library's, wherever else it stands.
            if kind == "word" and any(map(_has_symbols, paths)):
                of_kind = [path for path in of_kind if _is_among(path, named)]
            found = self._defined(of_kind[:MOST_FILES_PARSED], kind, mention.name)
            choices.append((kind, mention.name, [each for each in found if _fits(mention, *each)]))
            if kind == "key" and mention.token != mention.name:
                choices.append((kind, mention.token, self._defined(of_kind, kind, mention.token)))
        in_named = [
            (kind, name, self._in_named_files(mention, found)) for kind, name, found in choices
        ]
        if any(found for _, _, found in in_named):
            choices = in_named + choices
        for kind, name, found in choices:
            if values := list(self._values(mention, kind, found, name)):
                yield from values
                return
        if not mention.is_code:
            return
        for kind, name, found in choices:
            if symbols := _outside_tests([each for each in found if not each[1].is_local]):
                owners = {_owner_named(mention, definition) for _, definition in symbols}
                owner = owners.pop() if len(owners) == 1 else ""
                yield from self._located(mention, kind, name, symbols, owner=owner)
                return
        yield from self._module(mention)

    def _values(
        self, mention: Mention, kind: AnchorKind, found: Found, name: str
    ) -> Iterator[Anchor]:
        values = {value for _, definition in found for value in definition.values}
        for value in sorted(filter(mention.states, values))[:3]:
            holding = _outside_tests([each for each in found if value in each[1].values])
            holding = [each for each in holding if not each[1].is_local] or holding
            owners = {definition.owners[:1] for _, definition in holding}
            owner = "".join(owners.pop()) if len(owners) == 1 else ""
            yield from self._located(mention, kind, name, holding, owner=owner, value=value)

    def _located(
        self, mention: Mention, kind: AnchorKind, name: str, found: Found, **details: str
    ) -> Iterator[Anchor]:
        paths = [path for path, _ in found]
        names_file = all(path in self.named.get(mention.sentence, []) for path in paths)
        yield from _anchor(kind, name, paths, names_file=names_file, **details)

    def _module(self, mention: Mention) -> Iterator[Anchor]:
        """`billing.invoices` names billing/invoices.py."""
        if "." in mention.token and "/" not in mention.token:
            name = f"{mention.token.replace('.', '/')}.py"
            yield from _anchor("path", name, self.tree.ending_with(name))

    def _in_named_files(self, mention: Mention, found: Found) -> Found:
        here = self.named.get(mention.sentence, [])
        anywhere = [path for files in self.named.values() for path in files]
        return [each for each in found if _is_among(each[0], here)] or [
            each for each in found if each[0] in anywhere
        ]

    def _defined(self, paths: Iterable[str], kind: AnchorKind, name: str) -> Found:
        return [
            (path, definition)
            for path in dict.fromkeys(paths)
            for definition in self.tree.definitions(path, kind, name) or ()
        ]


def _anchor(kind: AnchorKind, name: str, paths: list[str], **details: object) -> Iterator[Anchor]:
    """Nothing for a name that no file has, or that so many have that it could mean anything."""
    with suppress(ValidationError):
        fields = {"kind": kind, "name": name, "paths": sorted(set(paths))[: MOST_PATHS + 1]}
        yield Anchor.model_validate(fields | details)


def _may_have_value(mention: Mention) -> bool:
    return bool(mention.adjacent_value or Sentence(mention.following).numbers)


def _is_likely(
    mention: Mention, one: tuple[str, Definition], found: Found, named: list[str]
) -> bool:
    """Whether a plain word means this definition, should the text give its value."""
    path, definition = one
    # An argument such as `default` has other values all over its file.
    if definition.is_local and any(
        other == path and each.values and each.values != definition.values for other, each in found
    ):
        return False
    if path in named:
        return True
    numbers = set(map(standard, Sentence(mention.following).numbers))
    # Some file is bound to have a `version` of 1 or a `size` of 2.
    is_common = is_test(path) or definition.values & {"0", "1", "2"}
    return not is_common and bool(definition.values & {*numbers, mention.adjacent_value} - {""})


def _versions(mention: Mention) -> list[str]:
    spaced = re.sub(r"[@=^~<>]", " ", mention.following)
    return Sentence(spaced).numbers if re.search(r"\d", spaced) else []


def _has_symbols(path: str) -> bool:
    return kind_of_names_in(path) == "symbol"


def _is_among(path: str, named: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{each}/") for each in named)


def _outside_tests(found: Found) -> Found:
    return [each for each in found if not is_test(each[0])] or found


def _points_at_file(mention: Mention) -> bool:
    """As in "render in views.py", "Router is defined in mux.go" and "api.py defines Client"."""
    follows = r"(?:\(|(?:(?:is|lives|sits|defined|declared|implemented|found) )*in )`?[\w./-]+\.\w"
    precedes = rf"\.\w+`?(?:'s| defines| has| holds| contains| exports) {re.escape(mention.name)}\b"
    return bool(re.match(follows, mention.following) or re.search(precedes, mention.sentence.text))


def _owner_named(mention: Mention, definition: Definition) -> str:
    """The class that the qualifier stands for: `client.send` may be `HttpClient.send`."""
    qualifier = mention.qualifier.replace("_", "").casefold()
    is_instance = mention.qualifier.islower()
    for owner in definition.owners if qualifier else ():
        plain = owner.replace("_", "").casefold()
        if plain == qualifier or (is_instance and len(qualifier) > 2 and plain.endswith(qualifier)):
            return owner
    return ""


def _fits(mention: Mention, path: str, definition: Definition) -> bool:
    """Whether `json.loads` could be this file's `loads`, and not another library's."""
    if mention.qualifier in ("", "self", "this", "cls") or _owner_named(mention, definition):
        return True
    file = PurePosixPath(path.casefold())
    places = {*file.parts, file.stem, *(part.replace("-", "_") for part in file.parts)}
    # An unparsed file has no owners to compare, and settings are reached through any object.
    is_setting = mention.qualifier.lower() in ("settings", "config", "conf", "cfg", "env")
    is_word = kind_of_names_in(path) == "word" and bool(re.search("_|[a-z][A-Z]", mention.name))
    return mention.qualifier.casefold() in places or is_setting or is_word
