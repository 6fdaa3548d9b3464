"""Reads a record's text for what may be paths, names and values. The checkout decides which are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from prism_host.local.code.values import standard
from prism_host.protocol.anchors import LONGEST_TEXT

_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?;](?:\s+|$)|\n\s*+(?:\n|[-*+|#>]|\d+[.)])")
_CLAUSE_END = re.compile(r", | (?:and|but|while|whereas) ")
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]{1,20}://\S+")
_TOKEN = re.compile(r"[\w$@~./\\][\w$@./\\:#+\[\]-]*+")
_LINE = re.compile(r"(?::\d+(?:[-:]\d+)*|#L\d+(?:-L?\d+)?)$")
_FILE_THEN_NAME = re.compile(r"(.+\.\w{1,5})(?:::?|#)([A-Za-z_][\w.:]*)")
_FILE = re.compile(r".*/.*|.*\.[A-Za-z][\w+]{0,10}|[A-Z]\w*file")
_NAME = re.compile(r"@?[A-Za-z_$][\w$-]*+(?:(?:\.|::|#|/)[A-Za-z_$][\w$-]*+)*+")
_SHAPED_LIKE_CODE = re.compile(r"_|\$|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_NUMBER = re.compile(r"(?<![\w.#/-])[v-]?\d(?:,\d{3}(?!\d)|[\w.])*+%?(?![/:-]\d)")
_NUMBER_WORDS = {
    **dict(enumerate(("zero", "one", "two", "three", "four", "five", "six", "seven", "eight"))),
    **{9: "nine", 10: "ten", 11: "eleven", 12: "twelve", 15: "fifteen", 16: "sixteen"},
    **{20: "twenty", 30: "thirty", 40: "forty", 50: "fifty", 60: "sixty", 90: "ninety"},
}
_MAY_HOLD_NUMBER = re.compile("|".join([r"\d", *_NUMBER_WORDS.values()]))
_NUMBER_BEFORE = re.compile(r"(?<![\w.#/-])v?(\d[\d.]*+) (of )?`?$")
_VALUE_AFTER = re.compile(
    r"`?(?::| =| (?:is|stays|remains|defaults|(?:is )?(?:set|left|kept))(?: now| still| to| at)*+)"
    r" [`\"']?([\w./:-]*\w)"
)
# "Router picks the view" begins with a name, but "Cache misses are slow" with a word.
_DOES_SOMETHING = re.compile(r" [a-z]{3,}(?<!s)s (?:the|an?|every|each|all|which|how|what|its)\b")
_KINDS_OF_SYMBOL = {
    *("function", "method", "class", "struct", "trait", "interface", "enum", "constant", "macro"),
    *("helper", "type", "component", "decorator", "fn", "func", "def", "const", "field", "hook"),
}
_KINDS_OF_KEY = {"key", "setting", "option", "variable", "flag"}
_RELYING_ON = re.compile(
    r"\b(us(e|es|ing)|via|chose|choose|picked|adopt\w*|(depend|rel|buil|based|stand|stay)\w* on"
    r"|(switch|mov|migrat)\w* to|keep\w*|pin\w*)\s+(the\s+)?$",
    re.IGNORECASE,
)
_FILLERS = {
    *("a", "an", "the", "this", "that", "these", "our", "its", "their", "each", "every", "one"),
    *("is", "are", "was", "be", "to", "at", "of", "in", "on", "as", "by", "for", "from", "with"),
    *("and", "or", "it", "we", "now", "set", "still", "has", "have", "not", "no", "which", "same"),
}

# A record that tells how something went is not outdated by its going.
_WENT = "removed|deleted|dropped|retired|killed|renamed|replaced|inlined|merged|folded|split|moved"
_GOES = "remov|delet|dropp?|retir|renam|replac|inlin|deprecat"
_TOLD_BEFORE = re.compile(
    rf"\b(?:{_WENT}|(?:{_GOES})(?:e|ing)?|removal of|got rid of|(?:ripped|took|taken) out"
    r"|instead of|rather than|replaces|supersedes|formerly|previously|used to|no more"
    r"|no longer(?: use| need| call| have| (?:depend|rely) on)s?"
    r"|old|former|stopped using|(?:not|n't|never) (?:use|call)|away from|reverted)\b"
    r"(?P<between>(?:(?![.:] ).){0,70})$",
    re.IGNORECASE,
)
_MUST_STAY = re.compile(
    rf"(?:\b(?:not|never|avoid|without|before|if you)|n't) (?:ever |to )?(?:{_GOES}|mov)\w*+"
    r"(?: [\w`]++){0,3} `?$",
    re.IGNORECASE,
)
# After these words, the name is what remains: "renamed A to B", "removed the loop from B".
_WHAT_REMAINS = re.compile(
    r"\b(to|with|by|into|in|inside|for|as|so|because|since|now|use|but|when|if|via|favou?r)\b|->|→",
    re.IGNORECASE,
)
_TOLD_AFTER = re.compile(
    r"[`()]*+(?: \w+)?(?: (?:in|from) \S+)?,? (?:(?:was|were|been|got|is|are|has|have|be|will|now"
    rf"|should|must|can|being|since) )*+(?:{_WENT}|gone|deprecated|obsolete|used to|went away"
    r"|no longer (?:exists?|used|needed|there))\b(?! (?:the|a|an|all|every|its)\b)",
    re.IGNORECASE,
)
_FORMER_VALUE = re.compile(
    r"\b(?:from|was|were|not|instead of|used to be|previously|formerly|old value(?: of)?)"
    r" [`\"']?v?\d[\w.]*+|[\w.]++ ?(?:->|→)|\blines? \d+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sentence:
    text: str

    @property
    def numbers(self) -> list[str]:
        """Numbers and versions, as they are written. Former values are left out."""
        if not _MAY_HOLD_NUMBER.search(self.text.lower()):
            return []
        text = _FORMER_VALUE.sub(" ", self.text)
        found = [each.strip(".v").replace(",", "") for each in _NUMBER.findall(text)]
        words = re.findall(r"[a-z]+(?:-[a-z]+)*", text.lower())
        return found + [str(n) for n, word in _NUMBER_WORDS.items() if word in words]


@dataclass(frozen=True)
class Mention:
    """A word of the text that may name something in the code."""

    name: str
    sentence: Sentence
    # `Session` in `Session.close()`, or in "Session's close".
    qualifier: str = ""
    # The whole token, which may itself be a key or a package: `server.port`, `@scope/name`.
    token: str = ""
    # By its shape, its backticks or the words around it. Otherwise it may be a plain word.
    is_code: bool = False
    # A capital that the sentence does not explain, as in "it goes through Router".
    is_proper: bool = False
    # "We use Celery".
    is_relied_on: bool = False
    # The few words that follow, in which a plain word's value must stand.
    following: str = ""
    # What stands right beside it, in "the theme is dark" or "4 workers".
    adjacent_value: str = ""
    # Where the value of a name that is plainly code may stand.
    context: str = ""

    def states(self, value: str) -> bool:
        """Whether the record gives this value, which is in its standard spelling."""
        near = Sentence(self.context if self.is_code else self.following)
        if value in map(standard, near.numbers) or value == self.adjacent_value != "":
            return True
        if value in ("true", "false", "null"):
            words = re.findall(r"\w+(?! (?:the|a|an|every|each)\b)\b", self.following)
            return value in map(standard, words[:5])
        if len(value) < 2 or value in _FILLERS or value == self.name.casefold():
            return False
        text = self.context.partition(self.token)[2] if self.is_code else self.following
        return bool(re.search(rf"(?<![\w./-]){re.escape(value)}(?![\w/-]|\.\w)", text.casefold()))


@dataclass
class Mentions:
    paths: list[tuple[str, Sentence]] = field(default_factory=list)
    names: list[Mention] = field(default_factory=list)


@lru_cache(maxsize=16)
def find_mentions(text: str, *, is_todo: bool = False) -> Mentions:
    """A todo keeps what it asks to remove, since its going says that the todo is done."""
    found = Mentions()
    for part in _SENTENCE_END.split(text[:LONGEST_TEXT]):
        sentence = Sentence(" ".join(part.split())[:1000])
        words = _ADDRESS.sub(lambda address: " " * len(address[0]), sentence.text)
        for start, token in _tokens(words):
            before, after = sentence.text[:start], sentence.text[start + len(token) :]
            if not is_todo and _tells_history(token, before, after):
                continue
            token = _LINE.sub("", token).replace("\\", "/")
            if _FILE.fullmatch(token):
                found.paths.append((token.removeprefix("./").rstrip("/"), sentence))
            if _NAME.fullmatch(token) and token.lower() not in _FILLERS:
                found.names.append(_mention(token, sentence, before, after))
    return found


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    for match in _TOKEN.finditer(text):
        token = match[0].rstrip(".:#-+[")
        if token.count("]") > token.count("["):
            token = token.partition("]")[0]
        if both := _FILE_THEN_NAME.fullmatch(_LINE.sub("", token)):
            yield match.start(), both[1]
            yield match.start() + both.start(2), both[2]
        else:
            # In `react@18` and `port:80`, the value is read from what follows the name.
            yield match.start(), re.sub(r"(?<=\w)(@[v\d].*|\[\w*\]?)$", "", token)


def _tells_history(token: str, before: str, after: str) -> bool:
    if _MUST_STAY.search(before[-120:]):
        return False
    # A file that moved has left its path, but a function that moved has kept its name.
    is_file = bool(_FILE.fullmatch(token))
    if told := _TOLD_AFTER.match(after):
        verb = told[0].split()[-1].lower()
        is_new_value = verb == "dropped" and after[told.end() :].startswith((" to ", " from "))
        if not is_new_value and (is_file or verb not in ("moved", "split")):
            return True
    if not (told := _TOLD_BEFORE.search(before[-120:])) or _WHAT_REMAINS.search(told["between"]):
        return False
    verb, between = told[0].split()[0].lower(), told["between"].split()
    # The file that something moved from may be gone. One that a part was cut from is not.
    if "from" in between:
        return verb in ("moved", "renamed")
    return len(between) <= 6 and (is_file or verb not in ("moved", "split"))


def _context(before: str, token: str, after: str) -> str:
    """The part of the sentence that may give this name's value, and not another name's."""
    *earlier, start = _CLAUSE_END.split(before)
    end, *later = _CLAUSE_END.split(after)
    if Sentence(f"{start} {end}").numbers:
        return f"{start}{token}{end}"
    free = [
        [each for each in side if not _SHAPED_LIKE_CODE.search(each)] for side in (earlier, later)
    ]
    return ", ".join([*free[0], f"{start}{token}{end}", *free[1]])


def _mention(token: str, sentence: Sentence, before: str, after: str) -> Mention:
    *qualifiers, name = re.split(r"\.|::|#", token)
    earlier = re.findall(r"[\w'’.-]+", before[-80:])[-2:]  # noqa: RUF001
    later = re.match(r"[`() ]*(\w*)", after)
    previous = earlier[-1] if earlier else ""
    next_word = later[1] if later else ""
    is_possessive = previous.endswith(("'s", "’s"))  # noqa: RUF001
    is_of_a_word = previous.islower() and earlier[0].lower() in ("the", "our", "a")
    if is_possessive and not qualifiers and not is_of_a_word:
        qualifiers = [previous[:-2]] if previous.lower()[:-2] not in {"let", *_FILLERS} else []
    is_called_code = {previous, next_word} & _KINDS_OF_SYMBOL and (
        before.lower().endswith("the ") or (name[0].isupper() and bool(before))
    )
    is_code = (
        before.count("`") % 2 == 1
        or after.startswith(("(", "="))
        or bool(_SHAPED_LIKE_CODE.search(name))
        or (token != name and len(name) > 1)
        or bool(is_called_code)
        or (is_possessive and next_word in _KINDS_OF_SYMBOL)
        or (next_word in _KINDS_OF_KEY and "-" in name)
    )
    following = " ".join(_CLAUSE_END.split(after[:200])[0].split()[:8])
    number, value = _NUMBER_BEFORE.search(before[-30:]), _VALUE_AFTER.match(after)
    # As in "version 5.3 of Celery".
    if number and number[2]:
        following = f"{number[1]} {following}"
    adjacent = value or number
    return Mention(
        name=name,
        sentence=sentence,
        qualifier=qualifiers[-1] if qualifiers else "",
        token=token,
        is_code=is_code,
        is_proper=_is_proper(name, before, after),
        is_relied_on=bool(_RELYING_ON.search(before[-40:].rstrip("`"))),
        context=_context(before, token, after) if is_code else "",
        following=following,
        adjacent_value=standard(adjacent[1]) if adjacent and adjacent[1] not in _FILLERS else "",
    )


def _is_proper(name: str, before: str, after: str) -> bool:
    if not re.fullmatch("[A-Z][a-z]{2,}", name) or re.match(" [A-Z]", after):
        return False
    if re.search(r"\w", before):
        return bool(re.search(r"(?:^\w+|\b[a-z]+),? [(<]?$", before[-40:]))
    return bool(_DOES_SOMETHING.match(after))
