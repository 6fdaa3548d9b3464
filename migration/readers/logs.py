"""Files that gather dated entries: the deltas, and the log of decisions."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from memory.models import Kind
from memory.statuses import EFFECTIVE, Status, status_named
from migration.readers.dates import DATE, find_date, without_date
from migration.readers.drafts import Dated, Draft
from migration.readers.links import Label, label_of
from migration.readers.outline import (
    STATUS_FIELD,
    Bullet,
    Outline,
    Section,
    cells_of,
    plain_title,
    says_nothing,
)
from migration.readers.statuses import read_status, status_in_group, status_lines

_PARTS = {"status", "decision", "rationale", "context", "consequences", "alternatives", "why"}
_UNSETTLED = re.compile(
    r"\A\W*(maybe|perhaps|possibly|consider(ing)?|should we|could|might|tbd|to be decided|undecided"
    r"|open question|question|propos(al|ed)|idea|thinking|evaluate|explore)\b"
    r"|\b(maybe|perhaps|we (might|may|could)|tbd|undecided|not (yet )?decided)\b|\?\W*\Z",
    re.IGNORECASE,
)
_STATUS = re.compile(
    rf"(?:^[^\w\n]*|[(|;.] ?\**)(?:{STATUS_FIELD.pattern})[^\w:]*:(.+)", re.I | re.M
)
# "Rejected: MongoDB", "[Rejected] MongoDB", "MongoDB (rejected)", "MongoDB - rejected"
_MARKS = re.compile(
    r"\A\W*+([\w' ]{1,60}?)[*_]{0,4}(?:[:\]]| [-\u2013\u2014] )"
    r"|(?:[(\[]| [-\u2013\u2014] )([^()\[\]]{1,40})\W{0,9}\Z"
)
# Headings of what is still to be settled, and the nouns in one such as "Rejected ideas".
_OPEN_MATTERS = re.compile(
    r"\b(questions?|ideas?|options?|alternatives?|proposals?|candidates?|issues?|backlog|maybe"
    r"|unresolved|parking lot|to (be )?(decided?|discuss(ed)?|revisit)|not (yet )?decided)\b"
)
_NOUNS = re.compile(r"\b(decisions?|adrs?|items?|approaches|choices|considered|explicitly)\b")
_REFUSALS = re.compile(r"\b(not doing|decided against|ruled out)\b")
_UNFILLED = re.compile(r"YYYY-MM-DD|\{\{", re.IGNORECASE)
_LONGEST_COLUMN_NAME = 100
_LONGEST_GROUP_NAME = 5


def read_deltas(outline: Outline, warnings: list[str]) -> list[Draft]:
    drafts = []
    for position, section in enumerate(outline.sections):
        if DATE.search(section.heading):
            under = outline.subtree(position)
            end = next(
                (each.start for each in under[1:] if DATE.search(each.heading)), under[-1].end
            )
            text = outline.text(section.body_start, end)
            if says_nothing(text):
                text = without_date(section.heading)
            if not says_nothing(text):
                date = _dated(find_date(section.heading, warnings))
                title = plain_title(section.heading)
                drafts.append(Draft(Kind.DELTA, text, title, date=date, is_entry=True))
    return drafts


def read_decisions(outline: Outline, warnings: list[str]) -> list[Draft]:
    drafts: list[Draft] = []
    # The date of the nearest dated heading at each level above.
    dates: dict[int, datetime | None] = {}
    # Likewise, the status that a heading such as "Rejected" gives to all under it.
    groups: dict[int, Status] = {}
    taken_until = 0
    for position, section in enumerate(outline.sections):
        if section.start < taken_until:
            continue
        under = outline.subtree(position)
        dates = {level: date for level, date in dates.items() if level < section.level}
        if DATE.search(section.heading):
            dates[section.level] = find_date(section.heading, warnings)
        date = dates[max(dates)] if dates else None
        groups = {level: status for level, status in groups.items() if level < section.level}
        if named := _group_status(section.heading):
            groups[section.level] = named
        group = groups[max(groups)] if groups else None
        is_list = named and (section.bullets or len(under) > 1)
        if _UNFILLED.search(section.heading):
            taken_until = under[-1].end
        elif not is_list and _is_one_decision(outline, under, is_dated=bool(dates)):
            parts = _own_parts(under)
            drafts.append(_read_section(outline, parts, date, group, warnings))
            taken_until = parts[-1].end
        else:
            drafts += _read_bullets(outline, section, date, group, warnings)
    return [draft for draft in drafts if not says_nothing(draft.text)]


def _is_one_decision(outline: Outline, under: Sequence[Section], *, is_dated: bool) -> bool:
    section = under[0]
    title = without_date(section.heading)
    if _label(title):
        return True
    if section.level == 0 or (section.level == 1 and not is_dated):
        return False
    # Fields under a bullet belong to that bullet.
    nested = {row for each in section.bullets for row in range(each.start + 1, each.end)}
    rows = [row for row in range(section.body_start, section.end) if row not in nested]
    names = [name for row in rows for name, _ in outline.fields(row, row + 1)]
    # Under a bare date, a bullet may well begin with "Context:" and be one decision of many.
    is_list = not title and sum(name in _PARTS for name in names) * 2 <= len(section.bullets)
    if names.count("decision") > 1 or (is_list and section.bullets):
        return False
    if _PARTS & {*names, *(plain_title(each.heading).lower() for each in under[1:2])}:
        return True
    if DATE.search(section.heading) or not is_dated:
        is_leaf = len(under) == 1 and not section.bullets and section.has_paragraphs
        return is_leaf and (is_dated or "date" in names) and not _table_rows(outline, section)
    return section.has_paragraphs


def _own_parts(under: Sequence[Section]) -> Sequence[Section]:
    """Up to the next decision, even one whose heading was put a level too low."""
    for position, section in enumerate(under[1:], start=1):
        if _label(section.heading) or DATE.match(section.heading):
            return under[:position]
    return under


def _read_section(
    outline: Outline,
    parts: Sequence[Section],
    date: datetime | None,
    group: Status | None,
    warnings: list[str],
) -> Draft:
    section = parts[0]
    title = plain_title(without_date(section.heading))
    label = _label(title)
    number, title = (label.number, label.rest) if label else (None, title)
    fields = list(outline.fields(section.body_start, section.end))
    lines = status_lines(Kind.DECISION, outline, parts, fields)
    status, links = read_status(Kind.DECISION, lines, warnings, number)
    if not DATE.search(section.heading):
        date = find_date(dict(fields).get("date", ""), warnings) or date
    return Draft(
        Kind.DECISION,
        text=outline.text(section.body_start, parts[-1].end) or title,
        title=title,
        status=_judge(title, status, group),
        number=number,
        date=_dated(date),
        links=links,
        is_entry=True,
    )


def _read_bullets(
    outline: Outline,
    section: Section,
    date: datetime | None,
    group: Status | None,
    warnings: list[str],
) -> list[Draft]:
    entries = [(text, named or group) for text, named in _bullets(outline, section)]
    entries += [(text, group) for text in _table_rows(outline, section)]
    # Undated bullets under the title or "How to use" explain the log.
    is_guidance = re.search(r"format|how to|usage|template|guide", section.heading, re.I)
    drafts = []
    for text, its_group in entries:
        own_date = find_date(text, warnings) if DATE.match(text.lstrip("*[(`")) else None
        if not (own_date or date) and is_guidance:
            continue
        label = _label(text)
        number = label.number if label and label.prefix == "adr" else None
        status, links = read_status(Kind.DECISION, _STATUS.findall(text), warnings, number)
        drafts.append(
            Draft(
                Kind.DECISION,
                text,
                status=_judge(text, status, its_group),
                number=number,
                date=_dated(own_date or date),
                links=links,
                is_entry=True,
            )
        )
    return drafts


def _bullets(outline: Outline, section: Section) -> Iterator[tuple[str, Status | None]]:
    """Each outermost bullet, with the status that a line such as "**Rejected:**" gives its list."""
    above: Bullet | None = None
    group = None
    for bullet in (each for each in section.bullets if each.depth == 1):
        if between := outline.prose(above.end if above else section.body_start, bullet.start):
            group = _group_status(between[-1])
        above = bullet
        yield bullet.text, group


def _group_status(heading: str) -> Status | None:
    """What a heading says of the entries under it, unless it is one itself."""
    words = without_date(heading[:200]).lower()
    words = _REFUSALS.sub("rejected", words)
    parts = re.split(r"[/&,(]|\b(?:and|or|but)\b", _NOUNS.sub("", _OPEN_MATTERS.sub("", words)))
    named = [status_named(Kind.DECISION, part) for part in parts if re.search(r"[^\W\d]", part)]
    if not named:
        return Status.PROPOSED if _OPEN_MATTERS.search(words) else None
    is_open = _OPEN_MATTERS.search(words) and len(words.split()) <= _LONGEST_GROUP_NAME
    return named[0] or (
        Status.PROPOSED if is_open and _OPEN_MATTERS.match(words.removeprefix("open ")) else None
    )


def _label(text: str) -> Label | None:
    """In a log, a number without a prefix may be anything."""
    label = label_of(plain_title(text[:1000]))
    return label if label and label.prefix else None


def _table_rows(outline: Outline, section: Section) -> list[str]:
    """Each row of a table of decisions, as its date and then `Column: value` lines."""
    lines = outline.prose(section.body_start, section.end)
    rows = [cells_of(line) for line in lines if line.lstrip()[0] == "|"]
    if not rows or "decision" not in " ".join(rows[0]).lower():
        return []
    # Each row repeats the columns' names.
    names = [name[:_LONGEST_COLUMN_NAME] for name in rows[0]]
    texts = []
    for row in rows[2:]:
        cells = [(name, cell) for name, cell in zip(names, row, strict=False) if cell]
        dates = [cell for _, cell in cells if DATE.fullmatch(cell)]
        rest = "\n".join(f"{name}: {cell}" for name, cell in cells if not DATE.fullmatch(cell))
        texts += [" ".join([*dates[:1], rest])] if rest else []
    return texts


def _judge(text: str, stated: Status | None, group: Status | None) -> Status:
    """A question or a maybe is only proposed. What is said in support of a choice is not read."""
    if status := status_in_group(stated or _marked_status(text), group):
        return status
    statement = re.split(r"\n[^\S\n]*[-*+] |\. |;| because | since ", text, maxsplit=1)[0]
    is_unsettled = _UNSETTLED.search(without_date(statement)[:1000])
    return Status.PROPOSED if is_unsettled else Status.ACCEPTED


def _marked_status(text: str) -> Status | None:
    """What its first line says of itself, short of a status line."""
    line = without_date(text.partition("\n")[0][:1000])
    if re.match(r"~~.+~~\s*(\W|$)", line):
        return Status.DEPRECATED
    if line.startswith(("[ ]", "\u274c")):
        return Status.PROPOSED if line[0] == "[" else Status.REJECTED
    if text.count("\n") and (status := _group_status(line)):
        return status
    marks = (status_named(Kind.DECISION, a or b) for a, b in _MARKS.findall(line))
    return next((status for status in marks if status and status not in EFFECTIVE), None)


def _dated(moment: datetime | None) -> Dated | None:
    return Dated(moment, "entry") if moment else None
