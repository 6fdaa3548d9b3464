from collections.abc import Callable, Iterator, Sequence

from trigraph.statements import rules, vocabulary
from trigraph.statements.clause import Clause
from trigraph.statements.outline import SLOT, Outline, Outliner, find_sentences
from trigraph.statements.props import is_about_entity
from trigraph.statements.shapes import Change, Claim, KnownEntity, same_value
from trigraph.statements.vocabulary import any_of, pattern

Reader = Callable[[Clause, Sequence[KnownEntity]], Iterator[Claim]]

CHANGE_READERS = (
    rules.read_other_names,
    rules.read_transitions,
    rules.read_replacements,
    rules.read_releases,
    rules.read_statuses,
    rules.read_tls,
)
_CLAUSE_BREAK = pattern(
    rf"; | [\u2013\u2014-]+ |,? {any_of('but so because although though which while')} "
    rf"|, (?=its?\b)|, and |(?:,| and) (?=(?:the |we )?(?:{vocabulary.CHANGED}|now\b|is\b|its?\b"
    rf"|{SLOT}(?:'s)? (?:\w+ )?(?:{vocabulary.AUXILIARY}|{vocabulary.CHANGED})))"
)
# A condition, a label of intent, or an instruction governs the whole sentence.
_SUPPOSITION = pattern(
    rf"\W*{any_of('if unless once suppose imagine plan todo proposal idea')}|to \w+[^,]*, set\b"
)


def read(text: str, known: Sequence[KnownEntity], readers: Sequence[Reader]) -> list[Change]:
    outliner = Outliner(known)
    changes: dict[tuple[KnownEntity, str], Change] = {}
    topic = None
    for start, end in find_sentences(text):
        sentence = text[start:end]
        outline = outliner.outline(sentence)
        # Most prose ends here: with no name, no literal value and no "it", it is about no entity.
        if not outline.slots and not topic:
            continue
        if "?" not in outline.text and not _SUPPOSITION.match(outline.text):
            for claim in filter(_is_news, _read(outline, known, topic, readers)):
                value = _spelled(claim)
                changes[claim.entity, claim.prop or value.casefold()] = Change(
                    kind="fact" if claim.prop else "alias",
                    subject=claim.entity.key,
                    prop=claim.prop,
                    value=value,
                    old_value=claim.old_value,
                    evidence=sentence,
                    start=start,
                    end=end,
                )
        topic = _topic(Clause(outline, outline.text, None))
    return list(changes.values())


def _read(
    outline: Outline,
    known: Sequence[KnownEntity],
    topic: KnownEntity | None,
    readers: Sequence[Reader],
) -> Iterator[Claim]:
    for text in _CLAUSE_BREAK.split(outline.text):
        clause = Clause(outline, text, topic)
        for read in readers:
            yield from read(clause, known)
        topic = _topic(clause)


def _topic(clause: Clause) -> KnownEntity | None:
    subjects = clause.subjects()
    about = [each.entity for each in subjects if is_about_entity(each) or each.is_itself("tls")]
    return about[0] if about else None


def _spelled(claim: Claim) -> str:
    if claim.prop == "status":
        return claim.value.lower().removesuffix(" mode").removeprefix("re-")
    present = str(claim.entity.props.get("version", ""))
    if claim.prop == "version" and not present.startswith("v"):
        return claim.value.removeprefix("v")
    return claim.value


def _is_news(claim: Claim) -> bool:
    if claim.prop is None:
        return not claim.entity.is_called(claim.value)
    return not same_value(claim.entity.props.get(claim.prop), _spelled(claim))
