"""The base of every verb's input: lenient about how a client spells a value, strict about names."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from prism_host.protocol import UNSET, limits
from prism_host.protocol.errors import InvalidError

JsonObject = dict[str, Any]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Title = Annotated[str, StringConstraints(max_length=1000)]
Tag = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Tags = Annotated[
    list[Tag],
    Field(max_length=100),
    AfterValidator(lambda tags: list(dict.fromkeys(filter(None, tags)))),
]
# The largest that PostgreSQL's integer holds.
Number = Annotated[int, Field(ge=0, lt=2**31)]

# PostgreSQL stores neither NUL nor half of a surrogate pair.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Arguments(BaseModel):
    """Accepts what MCP clients really send.

    A list or object may arrive as a JSON string, a list as "a,b", and an optional argument as
    null, "" or "null". Text is never parsed, whatever it looks like.
    """

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def parse(cls, raw: object) -> Self:
        if not isinstance(raw, dict):
            raise InvalidError(
                "invalid_arguments", "The arguments are not a JSON object.", 'Send {"name": value}.'
            )
        _check_storable(raw, "arguments")
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            problems = describe_problems(error)
            raise InvalidError(
                "invalid_arguments", f"{problems}.", "Correct the arguments and call again."
            ) from None

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        respelled = {}
        for name, value in raw.items():
            field = cls.model_fields.get(name)
            if field is None:
                raise InvalidError(
                    "unknown_argument",
                    f"There is no argument {name[:80]!r}.",
                    suggest(name, cls.model_fields),
                )
            if field.is_required() or value not in UNSET:
                respelled[name] = _unpack(name, value, _container(cls, name))
        return respelled

    def required(self, name: str) -> Any:
        """The value of an optional argument that this action cannot do without."""
        if (value := getattr(self, name)) is None:
            raise InvalidError(
                "invalid_arguments", f"This action needs {name!r}.", f"Call again with {name!r}."
            )
        return value


class CallOptions(Arguments):
    """Arguments that every verb takes, and that the dispatcher handles."""

    request_id: Name | None = Field(
        None, description="A retry with the same id gets the first result."
    )
    wait: float = Field(45, ge=0, le=600, description="Seconds until it answers with a job_id.")

    @classmethod
    def split(cls, raw: object) -> tuple[Self, object]:
        """The options, and what is left for the verb."""
        if not isinstance(raw, dict):
            return cls(), raw
        options = {name: raw[name] for name in cls.model_fields if name in raw}
        return cls.parse(options), {name: raw[name] for name in raw if name not in options}


class Paging(Arguments):
    limit: int = Field(50, ge=1, le=1000)
    offset: Number = 0


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A hint that names the choice nearest to a misspelt one."""
    names = list(choices)
    listing = f"Choose from: {', '.join(names)}." if names else "Leave it out."
    nearest = get_close_matches(wrong[:80].lower(), names, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}? {listing}" if nearest else listing


def parse_json(text: str, name: str) -> Any:
    """The value that the argument `name` spells in JSON."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise limits.NESTING.error() from None
    except ValueError as error:
        raise InvalidError(
            "invalid_arguments",
            f"{name!r} is not JSON: {error}.",
            'Write it like 8080, true, ["a"] or {"a": 1}, or send it as text.',
        ) from None
    _check_storable({name: value}, name)
    return value


def describe_problems(error: ValidationError) -> str:
    return "; ".join(_describe(problem) for problem in error.errors()[:5])


def _unpack(name: str, value: Any, container: type | None) -> Any:
    if container is None or isinstance(value, container):
        return value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), container):
                _check_storable(parsed, name)
                return parsed
        if container is list:
            return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if container is list else value


@cache
def _container(model: type[Arguments], name: str) -> type | None:
    """`list` or `dict`, if the field takes that and nothing else."""
    shapes = _shapes(model.model_fields[name].annotation) - {NoneType}
    return shapes.pop() if shapes in ({list}, {dict}) else None


def _shapes(annotation: Any) -> set[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _shapes(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return {shape for member in get_args(annotation) for shape in _shapes(member)}
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {dict}
    return {origin or annotation}


def _check_storable(value: object, name: str, depth: int = 1) -> None:
    if isinstance(value, dict):
        limits.NESTING.check(depth)
        for key, item in value.items():
            _check_storable(key, name)
            _check_storable(item, key if depth == 1 else name, depth + 1)
    elif isinstance(value, list):
        limits.NESTING.check(depth)
        for item in value:
            _check_storable(item, name, depth + 1)
    elif isinstance(value, str) and (found := UNSTORABLE.search(value)):
        raise InvalidError(
            "invalid_text",
            f"{name[:80]!r} holds U+{ord(found[0]):04X}, which is not text.",
            "Remove NUL bytes and unpaired surrogates, and call again.",
        )
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidError(
            "invalid_arguments", f"{name[:80]!r} holds {value}.", "Send a finite number, or text."
        )


def _describe(problem: ErrorDetails) -> str:
    where = ".".join(str(part) for part in problem["loc"])
    what = problem["msg"].removeprefix("Value error, ")
    return f"{where}: {what}" if where else what


# PostgreSQL takes no offset this large, and no place has one.
_WIDEST_OFFSET = timedelta(hours=16)


def read_moment(value: Any, zone: tzinfo = UTC) -> datetime:
    """An ISO 8601 time or date. Without an offset, it is in `zone`."""
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value.strip())
    except (AttributeError, ValueError):
        raise ValueError("give an ISO 8601 time, such as 2026-03-01 or 2026-03-01T09:30Z") from None
    return storable(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def storable(moment: datetime) -> datetime:
    """The aware time itself, or a `ValueError` if it could not be stored and shown again."""
    # Nearer to the calendar's ends, a change of time zone overflows. The bounds are instants, so
    # that what is taken in one zone can be shown in another.
    if not datetime(1000, 1, 1, tzinfo=UTC) <= moment < datetime(9001, 1, 1, tzinfo=UTC):
        raise ValueError("give a year between 1000 and 9000")
    if abs(moment.utcoffset() or timedelta()) >= _WIDEST_OFFSET:
        raise ValueError("give an offset from UTC of under 16 hours")
    return moment
