"""What a status says that its document replaces, or is replaced by."""

import re

from migration.readers.dates import DATE
from migration.readers.drafts import Link
from migration.readers.links import ADR_MENTION, blank_links, targets_in

RELATION = re.compile(
    r"\b(?:(?P<by>(?:super[sc]eded|replaced)\b(?:[^\[\n.;]{0,30}?\b(?:by|with)\b)?)"
    r"|(?P<of>super[sc]edes?|replaces)"
    r"|(?:amend|clarif|extend|refine|relate|complement|depend|update)(?:s|ed|ies|ied|d)|see)\b",
    re.IGNORECASE,
)
_PARTLY = re.compile(r"\b(part(ly|ially|ial|s? of)|in part|portions?|sections? of)\b", re.I)
# Before the verb: it has not happened, or only to a piece.
_HEDGE = re.compile(
    r"\b(not|never|if|once|will|would|may|might|be|(point|section|clause|item|phase|part)s? \d+)\b"
    r"|§",
    re.IGNORECASE,
)
# After "supersedes": "the token handling in ADR-5", "ADR-5 §2", "ADR-5's limits", "... only".
_PIECE_OF = re.compile(
    r"\A\W*+(?!(the |this )?(\w+ )?(decision|approach|choice)s? )(?<!\[)"
    r"((?!ADR|\d{3})[^\[(])*?\b(in|of|from)\W+(\[|ADR|\d)"
    r"|§|[\d\x1f]['\u2019]s\b|(?<!-)\b(only|except)\b(?!-)",
    re.IGNORECASE,
)
# The words before a verb, with each other document as "@", where they make it the subject.
_OTHER_SUBJECT = re.compile(
    r"\A\W*@[^,]*\Z|@[^,]*\b(was|were|is|are|been|now) \Z(?<!and is )(?<!and was )(?<!and now )"
    r"|(\A|, )(?!.*\b(this|here|and|but)\b)([a-z]+ ){6,}\Z"
    r"|@ ?\(\Z|@.*\b(which|that|itself)\b[^,]*\Z"
    r"|\b(amends|clarifies|extends|refines|complements|see) @(?!.*\b(and|but)\b)"
    r"|\b(old|older|earlier|previous|original|former|other)\b[^,]*\b(was|were|is|are|been) \Z",
    re.IGNORECASE,
)


def supersessions_in(line: str, own_number: int | None = None) -> list[Link]:
    words = blank_links(line)
    verbs = list(RELATION.finditer(words))
    links = []
    for verb, end in zip(verbs, [*(verb.start() for verb in verbs[1:]), len(line)], strict=False):
        stop = re.search(r"[;.]\s+(?=[A-Z]?[a-z]|ADR)|\s(?:which|that)\s", words[verb.end() : end])
        clause_end = verb.end() + stop.start() if stop else end
        sentence = re.split(r"[;.]\s|\u2192|->", words[: verb.start()])[-1][-200:]
        # The last words before the next verb qualify that one.
        clause = words[verb.start() : clause_end]
        clause = clause if stop or end == len(line) else re.split(r",| and ", clause)[0]
        is_limited = is_qualified(sentence.split(",")[-1][-30:], clause)
        is_piece = verb["of"] and _PIECE_OF.search(DATE.sub("", words[verb.end() : clause_end]))
        if not (verb["by"] or verb["of"]) or is_limited or is_piece:
            continue
        if not _is_about_another(sentence, own_number):
            targets = targets_in(DATE.sub("", line[verb.end() : clause_end]))
            links += [Link("superseded_by" if verb["by"] else "supersedes", to) for to in targets]
    return links


def is_qualified(before: str, claim: str) -> bool:
    """As in "to be superseded" and "superseded in part"."""
    return bool(_PARTLY.search(before + claim) or _HEDGE.search(before))


def _is_about_another(before: str, own_number: int | None) -> bool:
    """As in "Refines ADR-1, which was superseded" and "ADR-1 was superseded"."""
    before = ADR_MENTION.sub(lambda it: "it" if int(it["number"]) == own_number else "@", before)
    before = re.sub(r"\[\x1f+", "@", re.sub(r"[*_]", "", before))
    return bool(_OTHER_SUBJECT.search(before))
