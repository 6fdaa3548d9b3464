"""Which prop a new value is for."""

from collections.abc import Sequence

from trigraph.statements import vocabulary
from trigraph.statements.clause import Subject
from trigraph.statements.outline import Slot
from trigraph.statements.shapes import KnownEntity
from trigraph.statements.vocabulary import any_of, pattern

# A word for a prop, and the props that it may mean, the likeliest first.
_MEANINGS = {
    word: props.split()
    for spellings, props in {
        "name title": "name title",
        "url uri endpoint": "url repo_url",
        "address": "url fqdn bind_addr",
        "location home": "url path fqdn repo_url",
        "repo repository remote origin": "repo_url",
        "host hostname domain dns fqdn": "fqdn url",
        "bind binding ip bind_addr": "bind_addr",
        "port": "port",
        "path folder directory dir": "path",
        "version release": "version",
        "status state": "status",
        "phase stage": "phase",
        "value": "value",
        "role": "role",
        "key": "key",
        "pid": "pid",
    }.items()
    for word in spellings.split()
}

# The shapes of value that a prop can take. A prop that is not listed takes any literal.
_SHAPES = {
    "url": {"url", "address", "host", "ip"},
    "repo_url": {"url", "address"},
    "fqdn": {"host"},
    "bind_addr": {"ip", "address"},
    "path": {"path", "address", "quoted"},
    "version": {"version", "number"},
    "port": {"number"},
    "name": {"word", "quoted", "entity", "host"},
    "status": {"word", "quoted"},
    "phase": {"word", "quoted", "number"},
}

_SETTING = pattern(any_of("changed set raised lowered bumped"))
_MOVED = pattern(vocabulary.MOVED)
_UPGRADED = pattern(vocabulary.UPGRADED)
_STATUS = pattern(vocabulary.STATUS)
_PHASE = pattern(vocabulary.PHASE)


def fits(prop: str, value: Slot) -> bool:
    return value.shape in _SHAPES.get(prop, {value.shape} - {"entity"})


def is_stage(word: str) -> bool:
    return bool(_STATUS.fullmatch(word) or _PHASE.fullmatch(word))


def prop_words(nouns: Sequence[str]) -> list[str]:
    return [noun for noun in nouns if noun in _MEANINGS]


def is_about_entity(subject: Subject) -> bool:
    """Whether its nouns name one of the entity's props, and not some other thing."""
    nouns = subject.nouns
    return prop_words(nouns) == nouns or "_".join(nouns) in subject.entity.props


def choose_prop(subject: Subject, lead: str, new: Slot) -> str | None:
    """`lead` is the clause up to the value."""
    props, nouns = subject.entity.props, subject.nouns
    if "_".join(nouns) in props:
        choices = ["_".join(nouns)]
    elif not nouns:
        choices = _implied(subject.entity, lead, new)
    elif is_about_entity(subject):
        choices = _MEANINGS[nouns[0]]
    else:
        # A figure may be a prop that nobody has stated yet; anything else is another thing's.
        is_figure = new.shape == "number" and len(nouns) <= 2 and _SETTING.search(lead)
        return "_".join(nouns) if is_figure else None
    fitting = [prop for prop in choices if fits(prop, new)]
    return next((prop for prop in fitting if prop in props), fitting[0] if fitting else None)


def _implied(entity: KnownEntity, lead: str, new: Slot) -> list[str]:
    """What a value must be for, when the clause names no prop."""
    is_project = entity.type_name == "Project"
    if is_project and _PHASE.fullmatch(new.text):
        return ["phase"]
    if _STATUS.fullmatch(new.text):
        return ["status"]
    if entity.type_name == "EnvVar":
        # It is not set by being moved to a file, or by being "now documented".
        is_participle = new.shape == "word" and new.text.endswith("ed")
        return [] if is_participle or _MOVED.search(lead) else ["value"]
    if new.shape == "number":
        counts_releases = _UPGRADED.search(lead) or str(entity.props.get("version")).isdecimal()
        return ["port"] if "listen" in lead else ["version"] if counts_releases else []
    address = ["repo_url"] if is_project else ["fqdn", "url"]
    return {
        "url": address,
        "address": address,
        "host": address,
        "ip": ["bind_addr"],
        "path": ["path"] if entity.type_name == "Component" else [],
        "version": ["version"],
    }.get(new.shape, [])
