"""Secrets that are known by where they stand: in an address, a header or a command."""

import re
from collections.abc import Iterator

from prism_host.protocol.masking.names import Kind, word_set
from prism_host.protocol.masking.values import (
    Place,
    Secret,
    is_placeholder,
    is_secret,
    looks_random,
)

_ADDRESS = re.compile(
    r"""://(?P<user>[^\s/:?\#\[\]"'`]{0,200}+):(?P<rest>(?:(?!://|\\n)[^\s"`]){1,2000}+)""",
)
_TOKEN_AS_USER = re.compile(r"https?://([\w-]{20,200}+)(?::(?:x-oauth-basic)?)?@")
# After one of these, the colon stood before a port, and any `@` belongs to a path or a query.
_PORT = re.compile(r"(?:\d{2,5}|\$?\{[\w.:-]*\}|\$[A-Z_]+|<\w+>|(?i:port)|%[sd]|\*)[/?#,;)|\]']")
_DATABASE = re.compile(r"(?:postgres|postgresql|mysql|mariadb|mongodb|rediss?|amqps?)(?:\+\w+)?\Z")
_SURE_HOST = re.compile(
    r"@(?:(?:localhost|[\w.-]{1,200}\.(?:[a-z]{2,12}|\d{1,3}))(?::\d{1,5})?|[\w-]{1,63}:\d{1,5})"
    r"(?![\w@.!$*%^&+=~-])"
)
_QUERY = re.compile(r"\?\w{1,40}=")

_HEADER = re.compile(
    r"""(?P<named>(?i:authorization)\\?["']?\]?[ ]?(?:[:=,]>?[ ]{0,4})?\\?["']?)?
        \b(?P<scheme>(?i:bearer|basic|token|bot|apikey|api-key|key|ssws|oauth|negotiate|splunk))
        [ ]{1,4}(?P<secret>[\w.~+/=:|-]{4,}+)""",
    re.VERBOSE | re.ASCII,
)

_WORD = r"""(?P<secret>"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`-][^\s"'`]{0,200})"""
# The rest of one command, which may go on over several lines.
_ARGUMENTS = r"(?:[^\n|;&\\]|\\\r?\n|\\|&(?![& ])){0,600}?"
_COMMANDS = {
    # Programs, and the flag that takes a password.
    r"mysql\w{0,6}|mariadb(?:-\w{1,8})?|7z": r"-p",
    r"(?:docker|podman|az|oc|cf|helm\ registry|skopeo)\ login|sshpass|mongo\w{0,7}|cypher-shell"
    r"|twine\ upload": r"-p\ ?",
    r"(?:redis|valkey)-cli": r"-a\ ",
    r"sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip|ipmitool": r"-P\ ?",
    r"ldap[a-z]{3,6}": r"-w\ ",
    r"gh\ secret\ set": r"(?:-b|--body)[ =]",
}
_POSITIONAL = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        *(rf"\b(?:{name})(?=\ ){_ARGUMENTS}\s{flag}{_WORD}" for name, flag in _COMMANDS.items()),
        rf"""\b(?:curl|https?|xh)(?=\ ){_ARGUMENTS}
             \s(?:-[a-zA-Z]{{0,3}}[uU]|--(?:proxy-)?user|-a|--auth)
             [ =]?["']?[^\s:"']{{0,100}}:(?!//)(?P<secret>[^\s"'`]{{1,200}})""",
        rf"""\b(?:echo|printf)\ (?:-n\ )?{_WORD}\ ?\|
             [^\n|]{{0,200}}?(?:--password-stdin|--with-token|sudo\ -S)""",
        rf"\bhtpasswd\ -\w{{0,4}}b\w{{0,4}}\ [^\s]{{1,200}}\ [^\s]{{1,100}}\ {_WORD}",
        rf"(?i:identified\ (?:with\ \w{{1,40}}\ )?by)\ (?=['\"]){_WORD}",
        r"""(?:\bauth\ ?=\ ?|Auth|_auth|Credentials?)\(["'][^"'\n]{1,100}["'],\ ?
            (?P<secret>'[^'\n]{1,200}'|"[^"\n]{1,200}")\)""",
        r"""NEO4J_AUTH[=:]\ ?["']?\w{1,40}/(?P<secret>[^\s"'`]{1,200})""",
        # Oracle's and Go's addresses, and a line of .pgpass.
        r"(?:oracle:thin:|sqlplus\ )\w{1,40}/(?P<secret>\S{1,200})@",
        r"\w:(?P<secret>[^\s:]{1,200}?)@(?:tcp|unix)\(",
        r"(?m:^[\w.*-]{1,200}:\d{4,5}:[A-Za-z_*][\w-]{0,63}:[A-Za-z_][\w-]{0,63}:(?P<secret>\S{1,200})$)",
    )
]
# Most text has none of these, and is spared the patterns above.
_HINT = re.compile(r" -|[aA]uth|AUTH|Credential|(?i:identified)|oracle:|sqlplus|@tcp|@unix|\d{4}:")
_PROSE_AFTER_FLAG = word_set("flag option to and or for is with in instead argument")


def find_logins(text: str) -> Iterator[Secret]:
    yield from _in_addresses(text)
    yield from _in_headers(text)
    if _HINT.search(text):
        yield from _in_commands(text)


def _in_addresses(text: str) -> Iterator[Secret]:
    for match in _TOKEN_AS_USER.finditer(text):
        if looks_random(match[1]):
            yield Secret(*match.span(1), "token")
    for match in _ADDRESS.finditer(text):
        scheme = text[max(match.start() - 30, 0) : match.start()]
        password = _password_in(scheme, match["user"], match["rest"])
        if password and not is_placeholder(password):
            yield Secret(match.start("rest"), match.start("rest") + len(password), "password")


def _password_in(scheme: str, user: str, rest: str) -> str:
    """People rarely percent-encode, so a password may hold `@`, `/`, `?` or `#`."""
    host = _SURE_HOST.search(rest)
    if host and not _QUERY.search(rest[: host.start()].partition("@")[2]):
        password = rest[: host.start()]
    else:
        login, at, place = rest.partition("@")
        password = (login + at + _QUERY.split(place)[0]).rpartition("@")[0]
    if _PORT.match(password):
        is_host = any(each in user for each in (".", "@", "localhost")) or "=" in password
        return "" if is_host or not _DATABASE.search(scheme) else password
    return password


def _in_headers(text: str) -> Iterator[Secret]:
    for match in _HEADER.finditer(text):
        value = match["secret"].rstrip(".:")
        if match["named"]:
            found = is_secret(value, "access token", Kind.TOKEN, Place.LITERAL) or (
                len(value) >= 8 and value.isalpha() and not (value[1:].islower() or value.isupper())
            )
        else:
            kind = Kind.TOKEN if match["scheme"] == "Bearer" else Kind.KEY
            is_scheme = match["scheme"].lower() in ("bearer", "basic")
            found = is_scheme and is_secret(value, "access token", kind, Place.PROSE)
        if found and not is_placeholder(value):
            yield Secret(match.start("secret"), match.start("secret") + len(value), "token")


def _in_commands(text: str) -> Iterator[Secret]:
    for pattern in _POSITIONAL:
        for match in pattern.finditer(text):
            start, value = match.start("secret"), match["secret"]
            if value[0] in "\"'":
                start, value = start + 1, value[1:-1]
            else:
                value = value.rstrip(".,;)")
            if len(value) > 2 and value not in _PROSE_AFTER_FLAG and not is_placeholder(value):
                yield Secret(start, start + len(value), "password")
