"""Tells a credential from a placeholder, a piece of code or a word that stands in its place."""

import re
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from prism_host.protocol.masking.names import Kind, kind_named, word_set, words_of

MARK = "[masked "


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


class Place(Enum):
    """How surely the text around a value says that it is data."""

    # In quotes: `"password": "tiger"`.
    LITERAL = auto()
    # Unquoted, in an address, a flag or the environment: `DB_PASSWORD=tiger`.
    VARIABLE = auto()
    # Unquoted, where a configuration file would have it: `password: tiger`.
    SETTING = auto()
    # Where a sentence may go on: `the password is hunter2`.
    PROSE = auto()
    # Where a program would name a variable: `login(password=new_password1)`.
    CODE = auto()


# Longer values are judged by their beginning.
_JUDGED = 200
_REFERENCE = re.compile(
    r"""# A variable of a shell or a template
        \$\{ | \$\([a-z<] | \$\([A-Z_]+\) | [$%][A-Z_][A-Z0-9_]*(?:[%/]|$)
      | \$(?:\d$|env:|[a-z]+(?:_|->|\.[a-z])) | \{[{%] | \#\{ | <% | %[({] | %[sdvq]$
      | \{[\w.\[\]'"()!:-]*(?:\}|$) | __[A-Z_]+__$ | @[\w.]+@$ | \(\([\w.-]+\)\)
        # A gap to fill in, or YAML's tags and anchors
      | <[\w -]+> | <[\w/-]+$ | \[[\w -]*\]?$ | ![A-Za-z]+$ | [*&][a-z_-]+$
        # Where the secret is kept
      | (?:op|vault|arn|env|file|ssm|ref\+\w+|secretref|keyring): | ENC[\[(] | https?://
      | (?:~|\.\.?|/[a-z]{2,12}|/Users|[A-Z]:)[/\\] | /[a-z_-]+$ | projects/[\w-]+/secrets/
      | [\w./-]+\.(?:pem|key|json|txt|env|ya?ml|p12|jks|crt|py|[jt]sx?|go|rs|md|html)(?::\d+)?$""",
    re.VERBOSE,
)
_ELIDED = re.compile(r"\*{3}|\.\.\.|…|•{3}|^[\W_]*$|^(?:[A-Za-z_-]*[_-])?[xX]{3}[xX_-]*$")
_VARIABLE = re.compile(r"[A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+")
_STAND_INS = word_set(
    "your yours here example placeholder redacted masked hidden removed omitted changeme change "
    "replace replaceme insert todo tbd fixme dummy fake sample xxx xxxx yourpassword"
)
# What a schema, a document or a program says about a secret, in the secret's place.
_DESCRIPTIONS = word_set(
    "password passwd pass pwd pw passphrase token key apikey value none null nil undefined true "
    "false yes no on off empty blank unset set required optional default auto random generated "
    "prompt ask stdin env environment vault keychain unknown same see the not str string text "
    "bytes int integer number bool boolean any object char varchar secretstr write read inherit "
    "hashed encrypted rotated changed unchanged expired missing invalid wrong correct enabled "
    "disabled reset bcrypt scrypt plain plaintext bearer basic await new lambda self this "
    "option options flag flags argument parameter requires instead and for with"
)
# Words with digits in them that are not passwords.
_TERM = re.compile(
    r"(?:sha|md|base|utf|aes|rsa|argon|pbkdf|oauth|[hre]s|ed|x|ipv|https?|tls|ssl|pkcs|u?int|float"
    r"|rfc|iso|cp|latin|win|python|neo|log|auth|ntlmv|uuid|crc|blake|v)\d+[a-z]{0,3}"
    r"|\d+[a-z]{0,5}|1password",
    re.IGNORECASE,
)
_PLAIN_PART = re.compile(r"[^\W\d]+(?:['’]\w{1,2})?|\w{0,3}")  # noqa: RUF001
_JOINERS = re.compile(r"[-_./:,+=()\[\]<>|\s—–]")  # noqa: RUF001
_IDENTIFIER = re.compile(r"[$@&*:!]?[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*[!?]?")
_EXPRESSION = re.compile(
    r"[$@&*!]?(?P<callee>[A-Za-z_][\w.:>-]*)?[?!]?[(\[<{][\w.,:=*/|$(){}<>\[\]-]*"
)
_TYPE = re.compile(r"(?:(?:Private|Public|Secret|Signing)Key|Secret(?:Str|String|Bytes))$")
_HEX = re.compile(r"[0-9a-fA-F-]+")
_COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret, or says where one is kept."""
    value = value[:_JUDGED]
    if MARK in value or _REFERENCE.match(value) or _ELIDED.search(value):
        return True
    if value.lower().rstrip("?") in _DESCRIPTIONS or _VARIABLE.fullmatch(value):
        return True
    if value[0] == "$" and value[1:].isalpha() and kind_named(value):
        return True
    return _is_words(value) and not _STAND_INS.isdisjoint(words_of(value))


def is_secret(value: str, name: str, kind: Kind, place: Place) -> bool:
    value = value[:_JUDGED]
    if is_placeholder(value) or (place is not Place.LITERAL and _is_code(value, place)):
        return False
    if place is Place.PROSE and name.isalpha() and _COMMIT.fullmatch(value):
        return False
    if looks_random(value):
        # Digests and ids are called keys too.
        return not (name.lower() in ("key", "signature", "session") and _HEX.fullmatch(value))
    if kind is Kind.KEY:
        is_variable = place is Place.VARIABLE and "_" in name
        return is_variable and len(value) >= 16 and not _is_words(value)
    if len(value) < (3 if kind is Kind.PASSWORD else 6):
        return False
    if place in (Place.PROSE, Place.CODE):
        return len(value) >= 6 and not _is_words(value)
    if " " in value:
        return kind is not Kind.TOKEN and _is_passphrase(value)
    if not _is_words(value):
        return True
    return _may_be_words(value, name, kind, place)


def looks_random(value: str) -> bool:
    """Long, and changing between digits, small letters and capitals more often than names do."""
    if len(value) < 16 or " " in value:
        return False
    if _HEX.fullmatch(value):
        return any(map(str.isalpha, value)) and any(map(str.isdigit, value))
    letters = [each for each in value[:_JUDGED] if each.isascii() and each.isalnum()]
    changes = sum(
        one.isdigit() != other.isdigit() or (one.islower() and other.isupper())
        for one, other in pairwise(letters)
    )
    parts = _JOINERS.split(value)
    if max(map(len, parts)) < 8:
        return False
    if not any(map(str.isdigit, letters)):
        return _has_erratic_case(value)
    long_words = sum(len(word) > 4 for word in words_of(value))
    return changes * 5 >= len(letters) and (long_words - 1) * 12 < len(letters)


def _may_be_words(value: str, name: str, kind: Kind, place: Place) -> bool:
    """Whether a value made of plain words or numbers is a secret all the same."""
    words, named = words_of(value), words_of(name)
    has_digits = any(map(str.isdigit, value))
    if _TERM.fullmatch(value) and not value.isdigit():
        return False
    if len(words) > 1 and not has_digits and set(words) <= set(named):
        return False  # RESET_PASSWORD = "reset_password"
    if kind is Kind.PASSWORD:
        return len(value) > 3 or not value.isdigit()
    if kind is Kind.TOKEN:
        if len(words) == 1 and len(value) >= 16:
            return True
        long_enough = len(value) >= 12 and len(named) > 1
        return long_enough and (has_digits or (name.isupper() and "_" not in value))
    return len(named) > 1 or (place is not Place.SETTING and len(words) == 1)


def _is_words(value: str) -> bool:
    if looks_random(value) or _has_erratic_case(value):
        return False
    parts = _JOINERS.split(value)
    if len(parts) > 2 and not any(len(part) > 3 for part in parts) and value != value.lower():
        return value.isupper()
    return all(_PLAIN_PART.fullmatch(part) or _TERM.fullmatch(part) for part in parts)


def _has_erratic_case(value: str) -> bool:
    """Read as camel case, its words would be a few letters each."""
    words = words_of(value)
    humps = sum(one.islower() and other.isupper() for one, other in pairwise(value))
    return humps >= 2 and sum(map(len, words)) < 3.2 * len(words)


def _is_passphrase(value: str) -> bool:
    """Not a label or a message, as in "password": "Enter your password"."""
    if value != value.strip() or value.endswith((".", ":", "?")) or not value.isascii():
        return False
    if not _is_words(value.rstrip("!")):
        return len(value.split()) <= 4
    return value.islower() and not _DESCRIPTIONS & (set(value.split()) - {"correct"})


def _is_code(value: str, place: Place) -> bool:
    if call := _EXPRESSION.fullmatch(value):
        callee = call["callee"] or value
        is_whole = value.endswith(tuple("()[]<>{")) and not looks_random(callee)
        return is_whole or "." in callee or bool(_TYPE.search(callee)) or _is_words(value)
    if not _IDENTIFIER.fullmatch(value):
        return False
    if place is not Place.VARIABLE and _TYPE.search(value):
        return True
    if looks_random(value):
        return False
    if any(joiner in value for joiner in (".", "->", "::")):
        return place is Place.CODE or _is_words(value.lstrip("$@&*!"))
    if place is Place.VARIABLE:
        return False
    if place is Place.CODE:
        return "_" in value or (bool(kind_named(value)) and sum(map(str.isdigit, value)) < 2)
    is_compound = value.replace("_", "").isalpha() and len(words_of(value)) > 1
    return is_compound and ("_" in value or (value[0].islower() and bool(kind_named(value))))
