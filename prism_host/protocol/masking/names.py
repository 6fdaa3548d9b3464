"""What a name such as DB_PASSWORD, `apiKey` or X-Auth-Token says of the value that it is given."""

import re
from enum import Enum
from functools import lru_cache


class Kind(Enum):
    # People choose these, so any word may be one.
    PASSWORD = "password"
    SECRET = "secret"
    # Machines make these, so they are more than words.
    TOKEN = "token"
    # The name has other meanings, so only a value that looks random is a secret.
    KEY = "key"

    @property
    def label(self) -> str:
        return self.value


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Every name of a secret holds one of these.
STEMS = "pass|pw|psk|secret|token|key|auth|cred|sig|salt|pepper|sess|sid|pat|cookie|bearer|mnemonic"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 100
# These may follow the word that counts, as in SECRET_KEY_BASE or DB_PASSWORD_PROD.
_QUALIFIERS = word_set(
    "prod production staging stage dev test qa live local old new base b v hex value data plain "
    "confirm confirmation admin ro rw"
)
# A name that starts so is a switch, or refers to a secret that is kept elsewhere.
_SWITCHES = word_set("is has use show hide no ask require allow enable existing max min")
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "mnemonic")
_PASSWORDS = word_set("pwd psk requirepass masterauth storepass keypass sshpass dbpass")
# Before "pass", these make it a pass over data.
_OTHER_PASSES = word_set(
    "first second third last next one two single multi render shadow compiler forward backward "
    "low high band by proxy fastcgi uwsgi grpc must should test tests all"
)
_SECRET_KEYS = word_set(
    "api access secret private signing encryption master account license licence app auth client "
    "subscription service admin hmac jwt shared session"
)
# Before "key" or "token", these make it something that anyone may know.
_OPEN = word_set(
    "public pub publishable site primary foreign sort partition cache idempotency object s row map "
    "index routing lookup storage host gpg pgp unique dedup translation project issue source "
    "page next continuation cursor sync cancel cancellation design color eos bos pad unk"
)
_LOGINS = word_set("credential credentials creds")
_MAYBE = word_set(
    "auth authorization signature sig salt pepper session sessionid "
    "jsessionid phpsessid sid cookie bearer pat"
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-_LONGEST_NAME:])]


@lru_cache(maxsize=4096)
def kind_named(name: str) -> Kind | None:
    """The last word decides: `password_file` and `token_count` name no secret."""
    words = words_of(name)
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or (words[0] in _SWITCHES and len(words) > 1):
        return None
    before, last = ["", *words][-2:]
    if last.endswith(_PASSWORD_ENDINGS) or last in _PASSWORDS:
        return Kind.PASSWORD
    if last in ("pass", "pw") and before not in _OTHER_PASSES:
        return Kind.PASSWORD if before else Kind.TOKEN
    if last.endswith("secret"):
        return Kind.SECRET
    if before in _OPEN or name == "NEO4J_AUTH":  # That one holds a user's name as well.
        return None
    if last.endswith("token") or last in _LOGINS or (last == "auth" and before and name.isupper()):
        return Kind.TOKEN
    if last.endswith("key") and (owner := last.removesuffix("key") or before) in _SECRET_KEYS:
        return Kind.SECRET if owner in ("secret", "signing", "encryption", "jwt") else Kind.TOKEN
    return Kind.KEY if last == "key" or last in _MAYBE else None
