"""One clause of an outlined sentence: its values, and whom it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from trigraph.statements import vocabulary
from trigraph.statements.outline import SLOT, Outline, Slot
from trigraph.statements.shapes import KnownEntity
from trigraph.statements.vocabulary import pattern

_SLOT = re.compile(SLOT)
_FILLERS = pattern(rf"(?:[\s:=,<]|{vocabulary.FILLER}(?!-|[\s.!,)]*$))*")
_CAPITALISED = re.compile(r"[A-Z]\w*(?:[-+]\w+)*(?: [A-Z]\w+){0,3}")
# A plain word is a value only where it ends its phrase: "changed to debug", not "to fix it".
_LONE_WORD = pattern(
    rf"(?!{vocabulary.FUNCTION}|{vocabulary.AUXILIARY}|(?:it|them|one|something)\b)"
    r"\w+(?:[-+]\w+)*(?: mode\b)?"
    rf"(?= ?(?:$|[^\w\s]|{vocabulary.FUNCTION}|(?:phase|status|level)\b))"
)
_NOUN = rf"(?!{vocabulary.NOT_A_NOUN})[A-Za-z_][\w-]*"
# Nouns that shift the subject: "the gateway's *log folder*", "the *logs of* the gateway".
_NOUNS_AFTER = pattern(rf"(?:'s|:)?((?: {_NOUN})*)")
_NOUNS_BEFORE = pattern(
    rf"\b((?:{_NOUN} ){{1,2}})(?:of|for|on|in|from|behind|to|by|with) (?:the |our )?$"
    rf"|\b(?!it's)(\w+)'s $"
)
# In characters of the outline: about six words.
_NEAR = 36
_NAME_THEN_VERB = pattern(
    rf"{SLOT}(?:'s)?(?: {_NOUN})*(?: \([^)]*\))?[,:]?(?: {vocabulary.AUXILIARY})* ?\(?$"
)
_OWNS_ANOTHER = pattern(rf"'s {SLOT}")
_PROP_FIRST = pattern(rf"{vocabulary.CHANGED} (?:the )?((?:\w+ ){{1,2}})(?:to|from)\b")
_OWNER_LAST = pattern(rf" (?:on|for|in) (?:the )?({SLOT})")
_UNREAL = pattern(rf"{vocabulary.UNREAL}|n't\b|'ll\b|'d\b|\[ \]")
_UNREAL_AFTER = pattern(vocabulary.UNREAL_AFTER)
_PRONOUN = pattern(
    rf"\W*(?:(?:we )?(?:{vocabulary.CHANGED}|{vocabulary.STATUS_EVENT}) (?:it|(?P<its>its))\b"
    rf"|(?P<own>its|(?:the )?new)\b|it\b|{vocabulary.AUXILIARY}|{vocabulary.STANDS}"
    rf"|{vocabulary.CHANGED} (?:to|from)\b)"
)


@dataclass(frozen=True)
class Subject:
    entity: KnownEntity
    # The nouns that narrow it, such as ["bind", "address"]; none if it is the entity itself.
    nouns: list[str]

    def is_itself(self, *harmless: str) -> bool:
        return set(self.nouns) <= set(harmless)


@dataclass(frozen=True)
class Clause:
    outline: Outline
    text: str
    # Whom the clause before was about, for "it" to mean.
    topic: KnownEntity | None

    def skip_fillers(self, position: int) -> int:
        fillers = _FILLERS.match(self.text, position)
        return fillers.end() if fillers else position

    def value_at(self, position: int) -> Slot | None:
        """The value that begins here, after any filler words."""
        position = self.skip_fillers(position)
        if _SLOT.match(self.text, position):
            return self.outline.slot(self.text[position])
        found = _CAPITALISED.match(self.text, position) or _LONE_WORD.match(self.text, position)
        return Slot(found[0], "word") if found else None

    def value_before(self, position: int) -> Slot | None:
        """The value that ends here."""
        before = self.text[:position].rstrip()
        if _SLOT.match(before[-1:]):
            return self.outline.slot(before[-1])
        found = re.search(r"\w[\w+-]{0,60}$", before)
        return Slot(found[0], "word") if found else None

    def is_real(self, cue: re.Match[str]) -> bool:
        """Whether the cue is asserted, and not denied, planned or supposed."""
        end = cue.end()
        return not (_UNREAL.search(self.text, 0, end) or _UNREAL_AFTER.search(self.text, end))

    def subjects(self, start: int = 0, end: int | None = None) -> list[Subject]:
        """The entities named in this span, or else the one that a pronoun stands for."""
        end = len(self.text) if end is None else end
        if named := list(self._named(start, end)):
            return named
        if self.topic and (pronoun := _PRONOUN.match(self.text)):
            owns = pronoun["its"] or pronoun["own"]
            return [Subject(self.topic, self._nouns_after(pronoun.end(), end) if owns else [])]
        return []

    def subjects_of(self, cue: re.Match[str]) -> list[Subject]:
        """Those inside the cue or shortly before it. One further off is some other verb's."""
        near = self.subjects(max(0, cue.start() - _NEAR), cue.end())
        return near or self._subject_named_last(cue.end())

    def subject_right_before(self, cue: re.Match[str]) -> list[Subject]:
        """The one that only its own nouns and an auxiliary verb part from the cue."""
        if named := _NAME_THEN_VERB.search(self.text, max(0, cue.start() - _NEAR), cue.start()):
            return self.subjects(named.start(), cue.start())[:1]
        return [] if _SLOT.search(self.text, 0, cue.start()) else self.subjects(end=cue.start())

    def _subject_named_last(self, cue_end: int) -> list[Subject]:
        """As in "set the port to 90 on the gateway"."""
        prop = _PROP_FIRST.search(self.text, 0, cue_end)
        owner = _OWNER_LAST.search(self.text, cue_end)
        entity = owner and self.outline.slot(owner[1]).entity
        return [Subject(entity, _telling(prop[1]))] if prop and entity else []

    def _named(self, start: int, end: int) -> Iterator[Subject]:
        for found in _SLOT.finditer(self.text, start, end):
            entity = self.outline.slot(found[0]).entity
            if entity and not self._qualifies_another(found.end()):
                before = _NOUNS_BEFORE.search(self.text, max(0, found.start() - 60), found.start())
                nouns = _telling(before[1] or before[2]) if before else []
                yield Subject(entity, self._nouns_after(found.end(), end) + nouns)

    def _nouns_after(self, position: int, end: int) -> list[str]:
        after = _NOUNS_AFTER.match(self.text, position, end)
        return _telling(after[1]) if after else []

    def _qualifies_another(self, position: int) -> bool:
        follower = _SLOT.match(self.text, position + 1)
        if follower and self.text[position] == " ":
            return bool(self.outline.slot(follower[0]).entity)
        return bool(_OWNS_ANOTHER.match(self.text, position))


def _telling(nouns: str) -> list[str]:
    return [noun for noun in nouns.lower().split() if not re.fullmatch(vocabulary.KINDS, noun)]
