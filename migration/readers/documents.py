"""A file that is one record: a note, a plan, a spec, an ADR."""

import re
from pathlib import PurePosixPath

from memory.dates import YEAR
from memory.models import Kind
from memory.statuses import Status, status_named
from migration.readers.dates import DATE, date_in_file_name, find_date
from migration.readers.drafts import Dated, Draft
from migration.readers.frontmatter import Fields, Frontmatter
from migration.readers.links import Label, label_of, targets_in
from migration.readers.outline import Outline, plain_title, says_nothing
from migration.readers.statuses import (
    ENDED,
    banners,
    ending_in,
    read_status,
    status_in_group,
    status_lines,
)
from prism_host.local.snapshots.rules import MARKDOWN

CREATION_KEYS = ("created", "date", "created at", "creation date")

_TYPES = {
    **dict.fromkeys(("adr", "decision"), Kind.DECISION),
    **dict.fromkeys(("retro", "retrospective"), Kind.RETRO),
    **dict.fromkeys(("plan", "roadmap", "implementation-plan"), Kind.PLAN),
    **dict.fromkeys(("spec", "specification"), Kind.SPEC),
    "journal": Kind.JOURNAL,
}
# Types that a name can state and that have no kind of their own.
_NOTE_TYPES = ("note", "research", "analysis", "handoff", "prompt", "guide", "report")
_FOLDERS = {
    r"adrs?|decisions|((architect(ure|ural)|design)[-_ ])?decision([-_ ]records|s)": Kind.DECISION,
    r"plans": Kind.PLAN,
    r"journals?": Kind.JOURNAL,
    r"retros|retrospectives": Kind.RETRO,
    r"specs": Kind.SPEC,
}
_YEAR = re.compile(rf"{YEAR}(?![0-9])")
# A short line that stands apart and is no sentence or field, with any rule above or below it.
_OPENING_LINE = re.compile(
    r"\s*(?:[=*#~-]{3,}\n)?(?:[#=]+ +(.+)|([^\n:]{0,99}[^\s.:])[ \t]*\n(?:[=*#~-]{3,}|\s*\n\S))"
)
_FIRST_PART = re.compile(r"\W*(status|context( and problem statement)?|date)\W*(:|$)", re.I)
# "[Rejected] Use MongoDB", "Rejected: Use MongoDB", "Use MongoDB (draft)"
_TITLE_MARKS = re.compile(r"\A(?>\W*\[)([^\]]+)\]|\A([^:]+):|[(\[]([^()\[\]]+)[)\]]\Z")
_INDEXES = ("readme", "index", "_index", "toc")
# Files about a folder, which are none of what it holds.
_HOUSEKEEPING = re.compile(
    rf"({'|'.join(_INDEXES)}|contributing|changelog|license|code.of.conduct|owners|summary|overview"
    r"|about|faq|glossary|(adrs?.)?(process|guide|guidelines|conventions)|how.to.*)(\.[a-z-]{2,5})?"
)
# "## Decision", "2. Decision outcome" and "Chosen option:", but not "Decision drivers".
_OUTCOME = re.compile(
    r"[\W\d]*+((the|our|final) )?"
    r"(decisions?( outcome| taken| made| (and|&) \w++)?|chosen \w++)\W*+",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\A[\W_]*+(tb[acd]|todo|pending|undecided|to be \w+ed|(we|i) (propose|suggest))\b"
    r"|\b(no decision|not (yet )?(been )?(made|decided)|(yet|still) to be (decided|made))"
    r'|\A(chosen option: )?"?\{\w|\?\s*+$',
    re.IGNORECASE,
)
_LONGEST_OPENING = 300
_CHOICE = re.compile(
    r"(?<!should )(?<!shall )(?<!could )(?<!can )(?<!do )(?<!if )(?<!whether )"
    r"\b(we(['\u2019](ll|ve)| shall| have)? (use|adopt(ed)?|decided?|chosen?|agreed|picked)"
    r"|we (will|choose)|(was|is|has been) (decided|agreed))\b",
    re.IGNORECASE,
)
# A retro or a journal entry tells what happened: a status in it is that of its subject.
_KINDS_WITH_STATUS = (Kind.DECISION, Kind.PLAN, Kind.SPEC, Kind.NOTE)
_DATE_FIELDS = ("date", "decision date", "decided", "created", "date created", "created at")
# A document's own fields stand at its top.
_HEADER_LINES = 40
_HEADER_SECTIONS = 4
_BANNER_LINES = 10
_LINES_ABOVE_TITLE = 5


def read_document(
    path: PurePosixPath, frontmatter: Frontmatter, outline: Outline, warnings: list[str]
) -> Draft:
    """`path` starts with the name of the folder that was imported, since that may be `adr`."""
    fields, header = frontmatter.fields, _header_fields(outline)
    title = " ".join(fields.get("title", []))[:1000] or _title_of(path, outline)
    stated = [(name, ", ".join(values)) for name, values in fields.items()] + header

    name = _name_of(path)
    label = _label_of_name(name)
    kind = _declared_kind(fields, label, path) or _kind_by_place(path, name)
    if not kind and label:
        has_status = status_lines(Kind.DECISION, outline, outline.sections, stated)
        kind = Kind.DECISION if label.prefix or (has_status and _has_decision(outline)) else None

    draft = Draft(kind or Kind.NOTE, outline.text(0, len(outline.lines)), title or path.stem)
    tags = (tag.lstrip("#") for tags in fields.get("tags", []) for tag in _split_tags(tags))
    draft.tags = list(dict.fromkeys(tag[:200] for tag in tags if tag))[:100]
    if label and draft.kind != Kind.NOTE and not _YEAR.match(name):
        draft.number = label.number
    draft.date = _own_date(outline, header, warnings)
    draft.text = _with_frontmatter(draft, frontmatter)
    if draft.kind == Kind.DECISION:
        _take_label_from_title(draft)
    if draft.kind not in _KINDS_WITH_STATUS:
        return draft
    lines = _status_lines(draft, outline, stated)
    _read_status(draft, lines, path, warnings)
    is_unstated = draft.kind == Kind.DECISION and not draft.status
    if is_unstated and not _says_it_is_decided(fields, outline, lines):
        draft.status = Status.PROPOSED
        warnings.append(
            "it has no status and states no decision, so it counts as proposed. "
            'If it holds, write "Status: Accepted".'
        )
    return draft


def _with_frontmatter(draft: Draft, frontmatter: Frontmatter) -> str:
    """The text, and below it all that the record's title, kind, status and date do not say."""
    values = {name: " ".join(each) for name, each in frontmatter.fields.items()}
    said = {name for name in ("title", "description") if 0 < len(values.get(name, "")) <= 1000}
    if _kind_named(values.get("type", "")) or values.get("type") == Kind.NOTE:
        said.add("type")
    if draft.kind in _KINDS_WITH_STATUS and status_named(draft.kind, values.get("status", "")):
        said.add("status")
    created = next((key for key in CREATION_KEYS if find_date(values.get(key, ""), [])), None)
    if created and not draft.date and DATE.fullmatch(values[created]):
        said.add(created)
    is_described = "description" not in said or values["description"] in draft.text
    parts = [draft.text, "" if is_described else values["description"], frontmatter.without(said)]
    return "\n\n".join(filter(None, parts))


def _take_label_from_title(draft: Draft) -> None:
    label = label_of(draft.title)
    # "3 replicas per shard" opens with no label.
    is_apart = label and (re.search(r"[.:]\s|\s\W", label.gap) or draft.title.startswith("0"))
    if label and (label.prefix == "adr" or (is_apart and not label.prefix)):
        draft.title = label.rest or draft.title
        if draft.number is None and label.prefix:
            draft.number = label.number


def _status_lines(draft: Draft, outline: Outline, fields: list[tuple[str, str]]) -> list[str]:
    kind = draft.kind
    # Further down in a design, "Status" is likely a part of what is being designed.
    sections = outline.sections if kind == Kind.DECISION else outline.sections[:_HEADER_SECTIONS]
    lines = status_lines(kind, outline, sections, fields)
    # Flags such as `draft: true`, and tags such as #status/done.
    flags = [name for name, value in fields if value.lower() in ("true", "yes")]
    lines += [
        flag for flag in flags if status_named(kind, flag) in (*ENDED, Status.DRAFT, "proposed")
    ]
    tagged = (tag.removeprefix("status/") for tag in draft.tags if tag.startswith("status/"))
    lines += [tag for tag in tagged if status_named(kind, tag)]
    if kind != Kind.NOTE:
        top = outline.sections[1 if _has_title(outline) else 0]
        lines += banners(
            kind, [*map(outline.with_addresses, outline.prose(0, top.end)[:_BANNER_LINES])]
        )
        for in_brackets, before_colon, at_end in _TITLE_MARKS.findall(draft.title):
            mark = in_brackets or at_end
            if status_named(kind, mark) or ending_in(kind, mark or before_colon):
                lines.append(mark or before_colon)
    return lines


def _read_status(draft: Draft, lines: list[str], path: PurePosixPath, warnings: list[str]) -> None:
    is_decision = draft.kind == Kind.DECISION
    stated, links = read_status(draft.kind, lines, warnings, draft.number if is_decision else None)
    draft.status = status_in_group(stated, _status_by_place(draft.kind, path)) or ""
    # A number alone is a decision's, and only a decision replaces one.
    draft.links = [link for link in links if is_decision or isinstance(link.target, str)]
    # Without a `Date:` line, the first date in its status is when it was decided.
    dated = [line for line in lines if "super" not in line.lower()]
    if is_decision and not draft.date and dated:
        moment = find_date(dated[0].partition("[")[0], [])
        draft.date = Dated(moment, "entry") if moment else None


def _status_by_place(kind: Kind, path: PurePosixPath) -> Status | None:
    """That of the nearest folder with a name such as `rejected`, `archive` or `drafts`."""
    # Any word may be the name of a project, or of a folder of notes.
    folders = path.parent.parts[1:] if kind == Kind.NOTE else path.parent.parts
    for depth, folder in enumerate(reversed(folders)):
        name = re.sub(r"\A[0-9]+|[-_ ](adrs?|decisions|plans|specs)\Z", "", folder.lower())
        spellings = (name, f"{name}d" if name.endswith("archive") else name.removesuffix("s"))
        status = next(filter(None, (status_named(kind, each) for each in spellings)), None)
        is_root = depth == len(path.parent.parts) - 1
        if (status in ENDED and not is_root) or (status and not depth and kind != Kind.NOTE):
            return status
    return None


def _says_it_is_decided(fields: Fields, outline: Outline, status: list[str]) -> bool:
    """An ADR need not have a status. But a number and a folder do not say that it holds."""
    # Only what holds supersedes another, or is superseded in part.
    if any(re.search("super[sc]ede", line, re.I) and targets_in(line) for line in status):
        return True
    outcomes = [
        _opening_of(outline, position)
        for position, section in enumerate(outline.sections)
        if _OUTCOME.fullmatch(section.heading)
    ]
    every_field = outline.fields(0, len(outline.lines))
    outcomes += [value for name, value in every_field if value and _OUTCOME.fullmatch(name)]
    if outcomes:
        openings = (each[:_LONGEST_OPENING] for each in outcomes)
        return any(not says_nothing(line) and not _UNDECIDED.search(line) for line in openings)
    is_declared = [each.lower() for each in fields.get("type", [])] == [Kind.DECISION]
    return is_declared or any(map(_CHOICE.search, outline.prose(0, len(outline.lines))))


def _opening_of(outline: Outline, position: int) -> str:
    """The first line of prose in a section, or in those under it."""
    parts = outline.subtree(position)
    return next((line for part in parts for line in outline.prose(part.body_start, part.end)), "")


def _label_of_name(name: str) -> Label | None:
    label = None if date_in_file_name(name[:10]) else label_of(name)
    return label if label and label.prefix in ("", "adr") else None


def _name_of(path: PurePosixPath) -> str:
    """The file's name, or its folder's if each document has a numbered folder."""
    stem, folder = path.stem.lower(), path.parent.name.lower()
    is_adr_folder = _kind_by_place(path.parent, folder) == Kind.DECISION
    return folder if stem in _INDEXES and is_adr_folder and _label_of_name(folder) else stem


def _kind_named(type_name: str) -> Kind | None:
    return _TYPES.get(re.sub(r"[ _]", "-", type_name.lower()))


def _declared_kind(fields: Fields, label: Label | None, path: PurePosixPath) -> Kind | None:
    if declared := fields.get("type"):
        return _kind_named(declared[0]) or Kind.NOTE
    # In an ADR folder, 0004-plan-for-failure.md is a decision about planning.
    if not label or label.prefix or _kind_by_place(path, "") == Kind.DECISION:
        return None
    rest = f"{label.rest}-".replace("_", "-")
    named = (each for each in (*_TYPES, *_NOTE_TYPES) if rest.startswith(f"{each}-"))
    return next((_TYPES.get(each, Kind.NOTE) for each in named), None)


def _kind_by_place(path: PurePosixPath, name: str) -> Kind | None:
    if _HOUSEKEEPING.fullmatch(name):
        return None
    kinds = (
        kind
        for folder in reversed(path.parent.parts)
        for pattern, kind in _FOLDERS.items()
        if re.fullmatch(rf"(?:[0-9]+[-_ ])?(?:{pattern})", folder, re.IGNORECASE)
    )
    return next(kinds, None)


def _title_of(path: PurePosixPath, outline: Outline) -> str:
    """In plain text, a line further down that looks like a heading may be a shell comment."""
    if path.suffix.lower() in MARKDOWN:
        return plain_title(outline.sections[1].heading) if _has_title(outline) else ""
    found = _OPENING_LINE.match(outline.text(0, _HEADER_LINES))
    return plain_title(found[1] or found[2]) if found else ""


def _has_title(outline: Outline) -> bool:
    """Whether its first heading names the whole, with at most badges or a remark above it."""
    if len(outline.sections) < 2:
        return False
    above = [
        line for line in outline.prose(0, outline.sections[0].end) if line.lstrip()[0].isalnum()
    ]
    first = outline.sections[1]
    is_part = first.level > 1 and _FIRST_PART.match(first.heading)
    return len(above) <= _LINES_ABOVE_TITLE and not is_part


def _has_decision(outline: Outline) -> bool:
    return any(re.match(r"[\W\d]*decision", each.heading, re.I) for each in outline.sections[1:])


def _header_fields(outline: Outline) -> list[tuple[str, str]]:
    """Fields above the first section that is about something else."""
    fields: list[tuple[str, str]] = []
    for position, section in enumerate(outline.sections):
        is_title = position == 0 or (position == 1 and _has_title(outline))
        if is_title or re.match(r"\W*(status|date|meta|info|header)", section.heading, re.I):
            end = min(section.end, section.body_start + _HEADER_LINES)
            fields += outline.fields(section.body_start if is_title else section.start, end)
    return fields


def _own_date(outline: Outline, header: list[tuple[str, str]], warnings: list[str]) -> Dated | None:
    lines = [value for wanted in _DATE_FIELDS for name, value in header if name == wanted]
    for section in outline.sections:
        if plain_title(section.heading).lower() == "date":
            lines += outline.prose(section.body_start, section.end)[:1]
    # A title such as "Plan for the 2027-01-01 cutover" is about a date, and not of it.
    for heading in (each.heading for each in outline.sections[1:2] if each.level == 1):
        found = DATE.search(heading)
        is_apart = found and re.search(r"(\A|[-:(,|\u2013\u2014]\s*)\Z", heading[: found.start()])
        lines += [heading] if is_apart else []
    moments = (find_date(line, warnings) for line in lines)
    return next((Dated(moment, "entry") for moment in moments if moment), None)


def _split_tags(tags: str) -> list[str]:
    return [tag.strip() for tag in re.split(r",|\s(?=#)", tags)]
