"""Where a document says that it stands. What it does not clearly put in force is not in force."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from memory.dates import MONTH
from memory.models import Kind
from memory.statuses import EFFECTIVE, IN_FORCE, UNDECIDED, Status, status_named, synonyms_of
from migration.readers.dates import DATE, find_date
from migration.readers.drafts import Link
from migration.readers.links import blank_links, targets_in
from migration.readers.outline import STATUS_FIELD, Outline, Section
from migration.readers.supersessions import RELATION, is_qualified, supersessions_in

ENDED = (Status.REJECTED, Status.DROPPED, Status.DEPRECATED, Status.SUPERSEDED)

# A status is a few words, and reading one takes more than linear time.
_LONGEST_LINE = 1000
_MOST_LINES = 30
_LONGEST_NAME = 4
_synonyms = cache(synonyms_of)

_HEADING = re.compile(rf"[\W\d_]*(?:{STATUS_FIELD.pattern})[*_]*(?:\s*[:-](?P<value>.*))?", re.I)
_RELATION_FIELD = re.compile(r"super[sc]ede(s|d by)|replace(s|d by)")
_BANNER = re.compile(
    r"[\W_]*(?-i:(?=[A-Z]))(?:(?:note|warning|important|update)[\W_]+)?"
    r"(?:this (?:adr|decision|record|proposal|document|plan|spec) (?:has been|is|was)(?: now)? )?"
    r"(?P<claim>.*)",
    re.IGNORECASE,
)
_DELETED = re.compile(r"~~[^~]*~~|<(s|del|strike)>(?:(?!<\1>).)*?</\1>|<!--(?:(?!<!--).)*?-->")
# A template's field with nothing in it: "Superseded by: N/A", "Deprecated: no".
_DENIED = re.compile(
    r"[\W_]*+(\w+[ -]by\b|(super[sc]eded|deprecated|rejected|replaced)( on)?[*_ ]*[:|])"
    r"([\W_]*+(no(ne|thing)?|false|n/?a|not applicable|never|tbd|(adr-?)?[nx]+)?( ?yet)?[\W_]*+"
    r"|([^\w{<]|_)*+(\{.*\}|<.*>)( yet)?[\W_]{0,9})",
    re.IGNORECASE,
)
_TICKED, _UNTICKED = re.compile(r"\[[xX]\]"), re.compile(r"\[ \][^\[]*")
_SIGNS = {"\u2705": "accepted", "\u274c": "rejected"}

_ARROW = r"\u2192|\u27f6|\u21d2|\u27a1|(?<![-=])[-=]++>|\s>\s"
_SENTENCE_END = re.compile(rf"({_ARROW})|[;.!](?:\s|$)")
_CLAUSE_END = re.compile(
    r"(?:[,(/|+&]|\s[-\u2013\u2014]|\u2014|\b(?:and|but)\b)(?!\W{0,9}@\d+@\W*$)"
)
_DATE_MARK = re.compile(r"@(\d+)@")
# These may stand before a status: "This proposal was formally rejected".
_FILLER = re.compile(
    r"this|the|adr|decision|proposal|record|document|plan|spec|rfc|status|is|was|has|been|on"
    r"|now|then|later|since|currently|subsequently|finally|formally|officially|fully|reviewed"
)
# These may follow one: "Approved by Ana", but not "Rejected options" or "Final draft".
_CONNECTIVE = re.compile(
    r"on|by|in|at|as|with|since|until|after|because|due|per|via|from|see|\w+ly|v?\d\w*"
    rf"|{MONTH}"
)
_CONDITION = re.compile(
    r"\b(if|unless|once|subject to|(conditional|provisional|tentative)(ly)?|in principle"
    r"|(pending|awaiting) (\w+ )?(approval|review|sign|vote))|\?|:[^\w:]*(no|false)\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Claim:
    """One naming of a status."""

    status: Status
    name: str
    # The words after the name, in its clause.
    rest: list[str]
    date: datetime | None
    opens_line: bool
    # After an arrow, or a word such as "then".
    is_next: bool
    # As in "Rejected: MongoDB".
    is_label: bool

    @property
    def stands_alone(self) -> bool:
        """Whether it can only be about the document itself."""
        if self.is_label:
            return self.status in (Status.DEPRECATED, Status.SUPERSEDED)
        return not self.rest or bool(_CONNECTIVE.fullmatch(self.rest[0]))

    @property
    def is_event(self) -> bool:
        """ "Approved" and "on hold" happen to a document. A "review" may only be planned."""
        return self.name.endswith("ed") or " " in self.name or self.status in ENDED

    def overrides(self, earlier: "_Claim") -> bool:
        if not self.stands_alone:
            return False
        if self.date and earlier.date and self.date != earlier.date and self.is_event:
            return self.date > earlier.date
        if self.is_next:
            return True
        if earlier.status in ENDED:
            return self.status == Status.SUPERSEDED
        if self.status in UNDECIDED:
            is_history = self.name.startswith(("propos", "draft")) or not self.is_event
            return not is_history or (self.opens_line and not (self.rest or self.date))
        is_promotion = earlier.status in UNDECIDED and self.status in EFFECTIVE
        return not is_promotion or self.opens_line or bool(self.date)


def status_lines(
    kind: Kind, outline: Outline, sections: Sequence[Section], fields: Iterable[tuple[str, str]]
) -> list[str]:
    """All that counts as the status: its field or its section, and fields such as `Supersedes:`.

    A status that was left blank is an empty line.
    """
    lines = [
        value if STATUS_FIELD.fullmatch(name) else f"{name.capitalize()} {value}"
        for name, value in fields
        if STATUS_FIELD.fullmatch(name)
        or (_RELATION_FIELD.fullmatch(name) and targets_in(outline.with_addresses(value)))
    ]
    for section in sections:
        if found := _HEADING.fullmatch(section.heading):
            body = outline.prose(section.body_start, section.end)[:_MOST_LINES]
            # Under "Status", a plan may list how far each of its steps has come.
            is_report = kind != Kind.DECISION and len(body) > 1 and re.match(r"[-*+] |\|", body[0])
            lines += [found["value"]] if found["value"] else []
            lines += [] if is_report else _unwrapped(kind, body) or [""]
            break
    return [outline.with_addresses(line[:_LONGEST_LINE]) for line in lines]


def banners(kind: Kind, header: Sequence[str]) -> list[str]:
    """Lines above a document's first section that do a status's job: "Superseded by ADR-9."."""
    lines = (re.sub(r"\*\*|__", "", line) for line in _unwrapped(kind, header))
    claims = (found["claim"] for line in lines if (found := _BANNER.match(line[:_LONGEST_LINE])))
    return [
        claim
        for claim in claims
        if (
            supersessions_in(claim)
            if re.match(r"(super[sc]edes|(super[sc]eded|replaced)[ -]by)\b", claim, re.IGNORECASE)
            else ending_in(kind, claim)
        )
    ]


def ending_in(kind: Kind, words: str) -> Status | None:
    """The status, if the words open by saying that the document no longer holds, or never did."""
    if _DENIED.fullmatch(words):
        return None
    first = next(_claims_in(kind, words), None)
    is_ending = first and first.opens_line and first.stands_alone and first.status in ENDED
    return first.status if first and is_ending else None


def read_status(
    kind: Kind, lines: Sequence[str], warnings: list[str], own_number: int | None = None
) -> tuple[Status | None, list[Link]]:
    """The status, or None if none is stated, and the supersessions."""
    present: _Claim | None = None
    links: list[Link] = []
    unknown: list[str] = []
    for line in _with_listed_links(lines):
        if _DENIED.fullmatch(line):
            continue
        if _is_unfilled(kind, line):
            unknown.append(line)
            continue
        links += supersessions_in(line, own_number)
        claims = list(_claims_in(kind, line))
        if not (any(claim.opens_line for claim in claims) or _only_relates(line)):
            unknown.append(line)
        for claim in claims:
            is_first = claim.opens_line and (claim.stands_alone or not any(unknown))
            if claim.overrides(present) if present else is_first or claim.status in ENDED:
                present = claim
    links = list(dict.fromkeys(links))
    if any(link.relation == "superseded_by" for link in links):
        return Status.SUPERSEDED, links
    if present or not unknown:
        return present.status if present else None, links
    # In a note, "State: Ohio" and "Status: 200 OK" are about something else.
    if kind == Kind.NOTE:
        return None, links
    written = " ".join(next(filter(str.strip, unknown), "").split())[:60]
    problem = f'"{written}" is not one that Prism knows' if written else "is blank"
    warnings.append(
        f"its status {problem}, so it counts as proposed. "
        f'If it holds, write "{kind.first_status.capitalize()}".'
    )
    return Status.PROPOSED, links


def status_in_group(stated: Status | None, group: Status | None) -> Status | None:
    """A file moved to `rejected/`, or a bullet to "Rejected", often keeps its old status line."""
    if stated not in ENDED and group in (*ENDED, Status.DONE):
        return group
    return stated or group


def _claims_in(kind: Kind, line: str) -> Iterator[_Claim]:
    dates: list[datetime | None] = []

    def mark(date: re.Match[str]) -> str:
        dates.append(find_date(date[0], []))
        return f"@{len(dates) - 1}@"

    words = DATE.sub(mark, blank_links(line).replace("@", " ").replace("[\x1f", "0"))
    words = re.sub(r"\A[\s>]*\d+[.)]\s|</?\w[^<>]*>|:[a-z_]+:|['\u2019]", "", words)
    if not re.search(r"[^\W\d_]", words):
        words += "".join(f" {name}" for sign, name in _SIGNS.items() if sign in line)
    pieces = [None, *_SENTENCE_END.split(words)]
    opens_line = True
    for arrow, sentence in zip(pieces[::2], pieces[1::2], strict=True):
        for clause in _clauses(sentence or ""):
            date = dates[int(found[1])] if (found := _DATE_MARK.search(clause)) else None
            claim = _claim(kind, _DATE_MARK.sub("", clause), date, opens_line, bool(arrow))
            opens_line, arrow = False, None
            if claim and not (claim.status in EFFECTIVE and _CONDITION.search(sentence or "")):
                yield claim
            # The rest of the sentence is about something else: "Kafka was tried and rejected".
            if not claim or not claim.stands_alone:
                break


def _clauses(sentence: str) -> list[str]:
    """Those that have words. A date that stands apart goes with the clause beside it."""
    clauses = [""]
    for piece in _CLAUSE_END.split(sentence):
        if all(re.search(r"[^\W\d_]", each) for each in (clauses[-1], piece)):
            clauses.append(piece)
        else:
            clauses[-1] += f" {piece}"
    return [clause for clause in clauses if re.search(r"[^\W\d_]", clause)]


def _claim(
    kind: Kind, clause: str, date: datetime | None, opens_line: bool, is_next: bool
) -> _Claim | None:
    words = re.findall(r"[^\W_]+", clause.lower())
    while len(words) > 1 and _FILLER.fullmatch(words[0]) and not _name_in(kind, words)[1:]:
        is_next |= words.pop(0) in ("now", "then", "later", "subsequently", "finally")
    is_over = words[:2] == ["no", "longer"]
    name = words[: 2 + max(1, len(_name_in(kind, words[2:])))] if is_over else _name_in(kind, words)
    if not name:
        return None
    status = Status.DEPRECATED if is_over else _synonyms(kind)[" ".join(name)]
    rest = words[len(name) :]
    if status == Status.SUPERSEDED and is_qualified("", clause):
        return None
    if rest[:1] == ["yet"]:
        status = Status.PROPOSED
    is_label = bool(re.search(rf"{name[-1]}[*_ ]*:(\W*\w|\W*$(?<=[:*_]))", clause, re.I)) and (
        bool(rest) or not date
    )
    claim = _Claim(status, " ".join(name), rest, date, opens_line, is_next, is_label)
    is_adjective = status in IN_FORCE and not (claim.is_event or claim.stands_alone or is_label)
    return None if is_adjective else claim


def _name_in(kind: Kind, words: list[str]) -> list[str]:
    """The longest name of a status that the words open with."""
    openings = (words[:length] for length in range(_LONGEST_NAME, 0, -1))
    return next((name for name in openings if " ".join(name) in _synonyms(kind)), [])


def _is_unfilled(kind: Kind, line: str) -> bool:
    """A template's "proposed | accepted | superseded by ADR-0123" states nothing."""
    if DATE.search(line):
        return False
    choices = re.split(r"[|/]|\bor\b", blank_links(line))
    listed = {status_named(kind, each) for each in line.split(",")} - {None}
    named = {claim.status for each in choices if (claim := next(_claims_in(kind, each), None))}
    return len(listed) > 2 or (len(named) > 1 and bool(named & {*UNDECIDED, Status.REJECTED}))


def _only_relates(line: str) -> bool:
    """Whether it speaks of other documents, and not of where this one stands."""
    words = blank_links(line)
    verb = RELATION.search(words)
    if not verb:
        return False
    before = words[: verb.start()]
    is_about_others = re.fullmatch(r"\W*(this( \w+)? )?", before, re.IGNORECASE)
    return bool(is_about_others or (verb["by"] and is_qualified(before, words[verb.start() :])))


def _unwrapped(kind: Kind, lines: Sequence[str]) -> list[str]:
    """Each sentence on one line, so that none seems to open with "superseded by"."""
    joined: list[str] = []
    for line in (line[:_LONGEST_LINE] for line in lines):
        above = joined[-1].rstrip() if joined else ""
        is_cut_off = re.search(r"\b(was|were|is|are|been|be|not|yet|which|that|and|by|the)$", above)
        runs_on = line.lstrip("> ")[:1].islower() and len(above.split()) > 3 and above[-1] != "."
        if is_cut_off or (runs_on and not status_named(kind, line)):
            joined[-1] = f"{above} {line.lstrip('> ')}"[:_LONGEST_LINE]
        else:
            joined.append(line)
    return joined


def _with_listed_links(lines: Sequence[str]) -> list[str]:
    """The lines without what is struck or unticked, each with the links listed below it."""
    joined: list[str] = []
    for line in lines[: 2 * _MOST_LINES]:
        line = _TICKED.sub("", _UNTICKED.sub("", _DELETED.sub("", line[:_LONGEST_LINE])))
        is_link = re.match(r"[-*\s]*(\[|ADR)", line) and not RELATION.search(blank_links(line))
        if joined and is_link and targets_in(line):
            joined[-1] += f", {line}"
        else:
            joined.append(line if re.search(r"[^-*+\s]", line) else "")
    return joined
