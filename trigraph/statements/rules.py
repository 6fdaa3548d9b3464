"""The clauses that tell of change: a new value, an event such as a release, or a new name."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from trigraph.statements import vocabulary
from trigraph.statements.clause import Clause, Subject
from trigraph.statements.outline import SLOT, Slot
from trigraph.statements.props import choose_prop, fits, is_about_entity, is_stage, prop_words
from trigraph.statements.shapes import Claim, KnownEntity
from trigraph.statements.vocabulary import any_of, pattern

# Prose has two or three in a clause. The bound keeps a hostile text cheap to read.
_MOST_CUES = 8
_GAP = r"[^;]{0,90}?"
_POINTED = any_of("re-?pointed pointed pinned capped")
# Each ends where the new value begins, but for filler words.
_CUES = [
    pattern(cue)
    for cue in (
        r"\u2192",
        rf"{vocabulary.CHANGED}{_GAP} (?:to|onto|into|under)\b",
        rf"(?:{vocabulary.RENAMED}|{_POINTED}){_GAP} (?:as|at)\b",
        rf"{vocabulary.RENAMED}(?: (?:the )?{SLOT}(?= (?-i:[A-Z])| {SLOT}))?",
        rf"{vocabulary.CHANGED}[^:;]{{0,30}}[:=]",
        rf"\bnew {_GAP}(?:\bis\b|[:,])",
        rf"\bnow (?:{vocabulary.NAMING} (?:it|(?:the )?{SLOT})|{vocabulary.STANDS})?",
        any_of("became becomes has_become entered reached hit went gone"),
    )
]
# These state a change only beside a word such as "now".
_CUES_WITH_NOW = [
    pattern(rf"{vocabulary.NAMING} (?:it|(?:the )?{SLOT})"),
    pattern(rf"{vocabulary.STANDS}|[=:]"),
]
_WAS = r"[(,] ?(?:was|previously|formerly)\b"
_NOW = pattern(rf"{vocabulary.NOW}|{_WAS}")
_OLD = pattern(rf"{any_of('from instead_of rather_than replacing')}|{_WAS}|, not\b")
_ARROW_ALONE = pattern(rf"[^\u2192]*\u2192 \S+ ?(?:$|[.,(]|{vocabulary.FUNCTION})[^\u2192]*")
_NAME_AND_NUMBER = pattern(rf"({SLOT}) ({SLOT})")


def read_transitions(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    patterns = _CUES + _CUES_WITH_NOW if _NOW.search(clause.outline.text) else _CUES
    return _first_claim(clause, known, patterns)


def read_values(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    """With or without a word of change, as in "the gateway listens on port 8080"."""
    return _first_claim(clause, known, _CUES + _CUES_WITH_NOW)


def _first_claim(
    clause: Clause, known: Sequence[KnownEntity], patterns: Sequence[re.Pattern[str]]
) -> Iterator[Claim]:
    cues = (cue for each in patterns for cue in each.finditer(clause.text))
    for cue in filter(clause.is_real, islice(cues, _MOST_CUES)):
        if claim := _named_version(clause, cue.end()) or _claim(clause, known, cue):
            yield claim
            return


def _named_version(clause: Clause, cue_end: int) -> Claim | None:
    """As in "upgraded to PostgreSQL 16"."""
    if found := _NAME_AND_NUMBER.match(clause.text, clause.skip_fillers(cue_end)):
        name, number = map(clause.outline.slot, found.groups())
        if name.entity and fits("version", number):
            return Claim(name.entity, "version", number.text)
    return None


def _claim(clause: Clause, known: Sequence[KnownEntity], cue: re.Match[str]) -> Claim | None:
    cue_end = cue.end()
    new, old = clause.value_at(cue_end), _old_value(clause, cue_end)
    # In "a -> b -> c" and "notes -> Prism todos", the arrow maps and changes nothing.
    if cue[0] == "\u2192" and not _ARROW_ALONE.fullmatch(clause.text):
        return None
    if new is None or new == old or new.shape == "date":
        return None
    lead = clause.text[: clause.skip_fillers(cue_end)]
    subjects = clause.subjects_of(cue)
    if is_renaming(clause, lead, subjects, new):
        return claim_name(clause, subjects, old, new)
    if old and (holder := _holder(known, subjects, old, new)):
        return Claim(*holder, new.text, old.text)
    # The prop may stand by the value: "moved to port 90", "has a new name: Harbor".
    beside_value = prop_words(lead.replace(":", " ").replace(",", " ").split()[-2:])
    for subject in subjects:
        if prop := choose_prop(Subject(subject.entity, subject.nouns or beside_value), lead, new):
            return Claim(subject.entity, prop, new.text, old.text if old else None)
    return None


def _old_value(clause: Clause, cue_end: int) -> Slot | None:
    if clause.text[:cue_end].endswith("\u2192"):
        return clause.value_before(cue_end - 1)
    found = _OLD.search(clause.text)
    return clause.value_at(found.end()) if found and found.end() != cue_end else None


def _holder(
    known: Sequence[KnownEntity], subjects: Sequence[Subject], old: Slot, new: Slot
) -> tuple[KnownEntity, str] | None:
    """The entity and prop that hold the old value. A common value must have its entity named."""
    is_distinctive = old.shape in ("url", "address", "host", "path")
    named = [each.entity for each in subjects if is_about_entity(each)]
    for entity in [*named, *known] if is_distinctive else named:
        prop = entity.prop_holding(old.text) or entity.prop_holding(old.text.removeprefix("v"))
        if prop and not old.entity and fits(prop, new):
            return entity, prop
    return None


_SLOT = re.compile(SLOT)
_RELEASED = pattern(any_of("released shipped tagged published cut deployed is_out is_live"))
_AROUND_RELEASE = 20
_STATUS = pattern(
    rf"(?P<event>{vocabulary.STATUS_EVENT})"
    rf"|{any_of('marked declared flagged')}[^;]{{0,40}}?(?P<marked>{vocabulary.STATUS})"
)
# "The deprecated gateway" and "the gateway rejected a request" change no status.
_ARTICLE = pattern(r"\b(?:the|an?) $")
_VERB_AND_OBJECT = pattern(rf"\w+ (?:the )?(?:{SLOT}|it\b)")
_NO_OBJECT = pattern(rf"\s*(?:$|[.,!:(]|{vocabulary.FUNCTION})")
_TLS = pattern(any_of("tls https ssl"))
_SWITCHED = pattern(
    r"\b(?P<way>enabled|disabled)\b"
    r"|(?:\b(?:turned|switched|now)\b[^;]{0,12}?|\u2192) (?P<to>on|off)\b"
)
_REPLACED = pattern(
    rf"(?P<old>{SLOT})(?: {vocabulary.AUXILIARY})* (?:replaced )?(?:by|with) (?P<new>{SLOT})"
    rf"|(?P<successor>{SLOT})(?: {vocabulary.AUXILIARY})* replace[sd] (?P<predecessor>{SLOT})"
)


def read_releases(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    cue = _RELEASED.search(clause.text)
    if not cue or not clause.is_real(cue):
        return
    start = max(0, cue.start() - _AROUND_RELEASE)
    end = cue.end() + _AROUND_RELEASE
    slots = map(clause.outline.slot, _SLOT.findall(clause.text, start, end))
    versions = [slot for slot in slots if slot.shape == "version"]
    subjects = [each for each in clause.subjects(start, end) if each.entity.type_name != "Location"]
    for subject, version in zip(subjects, versions, strict=False):
        if subject.is_itself("version", "release", cue[0].lower()):
            yield Claim(subject.entity, "version", version.text)


def read_statuses(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    for cue in filter(clause.is_real, _STATUS.finditer(clause.text)):
        status = (cue["event"] or cue["marked"]).lower().replace("supersedes", "superseded")
        for subject in _affected(clause, cue):
            if subject.is_itself("status") and not _TLS.search(clause.text):
                yield Claim(subject.entity, "status", status)


def read_tls(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    cue = _SWITCHED.search(clause.text)
    if cue and _TLS.search(clause.text) and clause.is_real(cue):
        is_on = (cue["way"] or cue["to"]).lower() in ("enabled", "on")
        for subject in clause.subjects():
            if subject.entity.type_name == "Location":
                yield Claim(subject.entity, "tls_enabled", str(is_on).lower())


def read_replacements(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    cue = _REPLACED.search(clause.text)
    if not cue or "replace" not in clause.text.lower() or not clause.is_real(cue):
        return
    old = clause.outline.slot(cue["old"] or cue["predecessor"])
    new = clause.outline.slot(cue["new"] or cue["successor"])
    for entity in known:
        if not old.entity and (prop := entity.prop_holding(old.text)) and fits(prop, new):
            yield Claim(entity, prop, new.text, old.text)


def _affected(clause: Clause, cue: re.Match[str]) -> list[Subject]:
    if _ARTICLE.search(clause.text, 0, cue.start()):
        return []
    if _VERB_AND_OBJECT.match(clause.text, cue.start()):
        return clause.subjects(cue.start())[:1]
    if _NO_OBJECT.match(clause.text, cue.end()):
        return clause.subjects(cue.start(), cue.end()) or clause.subject_right_before(cue)
    return []


_NAMING = pattern(rf"{vocabulary.RENAMED}|{vocabulary.NAMING}")
_MENTIONS_RENAME = pattern(r"\brenam|\brebrand")
_BECOMING = pattern(r"(?:now|bec[ao]mes?|\u2192) $")
_PASSIVE_NAMING = pattern(
    rf"(?: {vocabulary.AUXILIARY})+ (?:{vocabulary.RENAMED}|{vocabulary.NAMING})"
)
_RENAMED = pattern(vocabulary.RENAMED)
_HABITUALLY = any_of("also sometimes often commonly internally informally still usually")
# Each ends where the other name begins.
_OTHER_NAME = pattern(
    rf"(?:{vocabulary.FORMERLY}|{_HABITUALLY})(?: was)? "
    rf"(?:{vocabulary.NAMING}|referred to as|went by|gets called)(?: it| (?:the )?{SLOT}(?= [^(]))?"
    rf"|\b(?:refer(?:s|red)? to|knows?|knew) (?:the )?{SLOT} (?:only )?as\b"
    rf"|\bcall(?:s|ed)? (?:the )?{SLOT}(?= {SLOT})"
    r"|[(,] ?(?:formerly|previously|originally|n\u00e9e|ex-)"
    rf"|{any_of('aka fka a.k.a nicknamed codenamed? (?:started|began)_(?:life_|out_)?as')}\.?"
    r"|\bwas (?:named|known as|called(?= \S+ (?:until|before|back)\b))"
    rf"|\b(?:used to be|was called|was formerly)(?= (?-i:[A-Z])| {SLOT})"
    r"|\b(?:old|former|previous|original|working) (?:name|title)\b(?:[^;]{0,30}? (?:was|is)\b|:)"
)
_NAME_FIRST = pattern(
    r" (?:is|was) (?:just |simply )?(?:(?:the|an?|another) )?"
    r"(?:(?:old|former|previous|original|working|other|another|(?P<new>new)) name"
    r"|alias|nickname|short(?:hand)?) (?:of|for)\b"
)


def read_other_names(clause: Clause, known: Sequence[KnownEntity]) -> Iterator[Claim]:
    for cue in filter(clause.is_real, _OTHER_NAME.finditer(clause.text)):
        name = clause.value_at(cue.end())
        named = clause.subjects(cue.start(), cue.end()) or clause.subject_right_before(cue)
        subjects = [each for each in named if each.is_itself("name")]
        if subjects and name and _is_new_name(name, subjects[-1].entity):
            yield Claim(subjects[-1].entity, None, name.text)
    for cue in filter(clause.is_real, _NAME_FIRST.finditer(clause.text)):
        name, owner = clause.value_before(cue.start()), clause.value_at(cue.end())
        if name and owner and owner.entity and _is_new_name(name, owner.entity):
            yield Claim(owner.entity, "name" if cue["new"] else None, name.text)


def is_renaming(clause: Clause, lead: str, subjects: Sequence[Subject], new: Slot) -> bool:
    """Whether a change to `new`, announced by `lead`, is a change of name."""
    if not fits("name", new) or any(
        prop_words(each.nouns) not in ([], ["name"]) for each in subjects
    ):
        return False
    if _NAMING.search(lead):
        return True
    if new.entity or is_stage(new.text) or not _BECOMING.search(lead):
        return False
    # "Skiff is now Harbor" renames; "Skiff is now faster" and "LEVEL is now DEBUG" do not.
    is_proper = new.shape == "quoted" or new.text.istitle()
    has_value = any("value" in each.entity.props for each in subjects)
    return bool(_MENTIONS_RENAME.search(clause.outline.text)) or (is_proper and not has_value)


def claim_name(
    clause: Clause, subjects: Sequence[Subject], old: Slot | None, new: Slot
) -> Claim | None:
    if new.entity:
        # The rename is known already, so the news is what it was called before.
        former = old or _renamed_thing(clause)
        return Claim(new.entity, None, former.text) if former and not former.entity else None
    itself = [each.entity for each in subjects if each.is_itself("name", "title")]
    if not itself:
        return None
    prop = "title" if "title" in itself[-1].props else "name"
    return Claim(itself[-1], prop, new.text, old.text if old else None)


def _renamed_thing(clause: Clause) -> Slot | None:
    if passive := _PASSIVE_NAMING.search(clause.text):
        return clause.value_before(passive.start())
    active = _RENAMED.search(clause.text)
    return clause.value_at(active.end()) if active else None


def _is_new_name(name: Slot, entity: KnownEntity) -> bool:
    is_value = entity.prop_holding(name.text) or is_stage(name.text)
    return fits("name", name) and not name.entity and not is_value
