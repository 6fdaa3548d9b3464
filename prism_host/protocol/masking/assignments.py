"""Secrets that are known by the name that they are given, in any language's way of giving one."""

import re
from collections.abc import Iterator

from prism_host.protocol.masking.names import STEMS, Kind, kind_named
from prism_host.protocol.masking.values import Place, Secret, is_secret

_STEM = re.compile(rf"(?i:{STEMS})(?:[.-]?[A-Za-z0-9_]){{0,60}}+")
# Read backwards from the stem: the rest of the name, or a word before it as in "API key".
_NAME_BEFORE = re.compile(r"(?i: (?:ipa|terces|ssecca|etavirp|tneilc)\b)?(?:[nrt]\\|[\w.-]){0,60}")
_LINK = re.compile(
    r"""(?P<closing>\\?["'`]\]?|\*\*)?
    (?: (?P<paired>[\s,]{1,40}\\?["']?[vV]alue\\?["']?[ ]?[:=][ ]?)    # name: X, value: Y
      | (?P<element>>(?=[^<>\n]{1,500}</))                             # <password>Y</password>
      | (?P<block>:[ ][|>][+-]?[ ]?\r?\n[ ]{1,40})                     # YAML's block scalars
      | (?P<default>:-(?=[^\s}]{1,200}\}))                             # ${X:-Y}
      | (?P<argument>(?:[ ]?,[ ]?|\(|[ ]?[!=]==?[ ]?|[ ](?:\|\||\?\?|or)[ ])(?=["']))
      | (?P<equals>(?::[ ]?[&\w\[\]| ]{1,30}|[ ]string)?[ \t]{0,40}(?:[:?]?=>?|<-)[ \t]{0,8})
      | (?P<colon>[ ]?:(?!:)(?:\*\*)?[ \t]{0,40})
      | (?P<words>[ ](?:is(?:[ ]now)?:?|was|to|\|)[ ]{1,40})
      | (?P<space>[ \t]{1,40})
    )""",
    re.VERBOSE,
)
_QUOTED = re.compile(
    r"""[bru@]?(?: \"\"\"([^"\n]+)\"\"\" | \\"([^"\n]*?)\\" | "((?:[^"\\\n]|\\.)*+)" | '([^'\n]*+)'
                 | `([^`\n]*+)` | “([^“”\n]*+)” )""",
    re.VERBOSE,
)
# It ends where the next parameter of an address or a connection string begins.
_PARAMETER = r"[&;,](?:[A-Z]?[a-z]{2,20}|[A-Z_]{3,30}|[a-z])(?:[ _.-]?[A-Z]?[a-z]{1,20}+){0,3}="
_BARE = re.compile(rf"""["']?((?:(?!{_PARAMETER}|\\[nr"]|</|&&|\)\])[^\s"'`])++)""")
_LINE_END = re.compile(r"[ \t]{0,40}(?:\r?\n|\\n|\Z|(?<=\s)#)")
# A form's next field, as in check("password1", "password2").
_FIELD = re.compile(r"[a-z_]{0,30}password\d?")
# No sentence goes on with `correct-horse-battery` or `Summer-2024`.
_JOINED_WORDS = re.compile(r"(?=.{10})[A-Za-z]{1,20}(?:-\d{3,8}|(?:-[A-Za-z0-9]{2,20}){2,8})")
_TRAILING = ".,;:)]}>\\"
_CONTEXT = 80
# An unquoted value that is longer than this is not searched for names again.
_LONGEST_SEARCHED = 300


def find_assigned(text: str) -> Iterator[Secret]:
    position = 0
    while stem := _STEM.search(text, position):
        position = stem.end()
        if not (link := _LINK.match(text, position)):
            continue
        name, before = _name_at(text, stem)
        if not (kind := kind_named(name)) or not (value := _value_at(text, link)):
            continue
        start, end, quote = value
        place = _place(name, before, link, quote, text[end : end + _CONTEXT])
        if link["argument"] and _FIELD.fullmatch(text, start, end):
            continue
        if place is Place.PROSE and (link["colon"] or link["equals"]):
            place = Place.SETTING if _JOINED_WORDS.fullmatch(text, start, end) else place
        elif place is Place.PROSE and name.isalpha() and kind is not Kind.PASSWORD:
            # In a sentence, "token", "secret" and "pass" are words like any other.
            kind = kind if link["argument"] else Kind.KEY
        elif place is Place.LITERAL and name in ("pass", "pw"):
            kind = Kind.PASSWORD
        if place and is_secret(text[start:end], name, kind, place):
            yield Secret(start, end, kind.label)
            position = end
        elif not quote and end - start > _LONGEST_SEARCHED:
            position = end


def _name_at(text: str, stem: re.Match[str]) -> tuple[str, str]:
    """The whole name, and what stands before it on its line."""
    before = text[max(stem.start() - _CONTEXT, 0) : stem.start()]
    before = before.replace("\\n", "\n").rpartition("\n")[2]
    rest = _NAME_BEFORE.match(before[::-1])
    length = len(before) - (rest.end() if rest else 0)
    return before[length:] + stem[0], before[:length]


def _value_at(text: str, link: re.Match[str]) -> tuple[int, int, str] | None:
    """Where the value starts and ends, and the quotation mark that closes it."""
    start = link.end()
    if link["element"]:
        return start, text.index("<", start), '"'
    if (quoted := _QUOTED.match(text, start)) and quoted.lastindex:
        return *quoted.span(quoted.lastindex), quoted[0][-1]
    if bare := _BARE.match(text, start):
        value = bare[1].rstrip(_TRAILING)
        # A closing bracket belongs to the value if the value opened it.
        if bare[1][len(value) :][:1] in (")", "]", "}", ">") and any(x in value for x in "([{<"):
            value = bare[1][: len(value) + 1]
        return (bare.start(1), bare.start(1) + len(value), "") if value else None
    return None


def _place(name: str, before: str, link: re.Match[str], quote: str, after: str) -> Place | None:
    """None if what follows the name is not its value at all."""
    is_quoted = quote not in ("", "`")
    if link["closing"] and not before.endswith(('"', "'", "`", "*", ".")):
        # The mark opens or ends a longer string, as in input("Your password").
        return None
    if link["argument"]:
        is_listed = link["closing"] and not before.rstrip("\"'").endswith("(")
        return None if is_listed and "," in link[0] else Place.PROSE
    if link["space"]:
        return (
            None
            if link["closing"] and not quote
            else _place_after_space(name, before, is_quoted, after)
        )
    if link["words"] or quote == "`":
        return Place.PROSE
    if link["colon"] and before.endswith(("/", ":")):
        return None  # A part of an address or an ARN.
    if is_quoted or link["paired"] or link["default"] or link["block"]:
        return Place.LITERAL
    ends_line = bool(_LINE_END.match(after))
    if link["colon"]:
        starts_line = not before.strip(" \t-+\"'")
        if after.startswith((",", ";", ")")) and starts_line:
            return Place.CODE
        if ends_line and name.isupper() and "_" in name:
            return Place.VARIABLE
        is_setting = ends_line and not name.istitle() and (starts_line or "_" in name)
        return Place.SETTING if is_setting else Place.PROSE
    return _place_after_equals(name, before, link[0], after, ends_line=ends_line)


def _place_after_equals(name: str, before: str, link: str, after: str, *, ends_line: bool) -> Place:
    is_argument = after.startswith((",", ")")) and (before.isspace() or "(" in before)
    if link == "=":
        if before.endswith(("?", "&", ";")) or name.startswith("-"):
            return Place.VARIABLE
        if is_argument:
            return Place.CODE
        return Place.VARIABLE if name.isupper() else Place.SETTING
    if is_argument or after.startswith(";") or before.isspace() or name.startswith("self."):
        return Place.CODE
    return Place.SETTING if ends_line and not before else Place.PROSE


def _place_after_space(name: str, before: str, is_quoted: bool, after: str) -> Place:
    """A flag's value, a directive's, SQL's PASSWORD '...', or only a sentence's next word."""
    is_flag = name.startswith("-")
    if is_quoted and (is_flag or not name.islower() or before.lower().endswith(" with ")):
        return Place.LITERAL if not name.istitle() else Place.PROSE
    in_command = is_flag and (" -" in before or after.startswith(" -"))
    is_directive = name in ("requirepass", "masterauth") or before in ("ENV ", "setenv ")
    in_netrc = before.startswith("machine ") and " login " in before
    is_setting = in_command or in_netrc or (is_directive and _LINE_END.match(after))
    return Place.SETTING if is_setting else Place.PROSE
