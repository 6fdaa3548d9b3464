"""The verbs. Each is registered once; every interface and the reference are derived from this."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.schemas import Result
from prism_host.protocol.arguments import Arguments, suggest
from prism_host.protocol.errors import NotFoundError

Toolset = Literal["core", "all", "kit"]
# Each toolset lists its own verbs and those of the ones before it.
TOOLSETS: tuple[Toolset, ...] = ("core", "all", "kit")

VerbFunction = Callable[[Caller, Any], Result | Job]
Function = TypeVar("Function", bound=VerbFunction)


@dataclass(frozen=True)
class Verb:
    function: VerbFunction
    arguments: type[Arguments]
    results: tuple[type[Result], ...]
    is_long: bool
    role: Role | Mapping[str, Role]
    toolset: Toolset | None
    destroys: bool
    answers_secret: bool
    head_start: Callable[[Any], None] | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.function.__doc__ or "").split())

    @property
    def app(self) -> str:
        return self.function.__module__.partition(".")[0]

    @property
    def roles(self) -> list[Role]:
        """The roles that its actions need, lowest first."""
        roles = {self.role} if isinstance(self.role, Role) else set(self.role.values())
        return sorted(roles, key=lambda role: role.rank)

    @property
    def only_reads(self) -> bool:
        return self.roles == [Role.READER]

    def role_for(self, arguments: Arguments) -> Role:
        return self.role if isinstance(self.role, Role) else self.role[arguments.required("action")]


_verbs: dict[str, Verb] = {}


def verb(
    role: Role | Mapping[str, Role],
    *,
    toolset: Toolset | None = "all",
    destroys: bool = False,
    answers_secret: bool = False,
    head_start: Callable[[Any], None] | None = None,
) -> Callable[[Function], Function]:
    """Register `function(caller, args) -> Result` under its own name.

    Its docstring tells a model when to use it. `role` may map each `action` to a role; whatever
    needs more than a reader is a write, and runs in one transaction. Long work is annotated
    `-> SomeResult | Job` and returns the job. `toolset=None` keeps a verb off MCP.
    `head_start(args)` may begin slow work that changes nothing, before the database is asked.
    """

    def register(function: Function) -> Function:
        hints = get_type_hints(function)
        answer = hints["return"]
        answers = get_args(answer) if get_origin(answer) in (Union, UnionType) else (answer,)
        _verbs[function.__name__] = Verb(
            function=function,
            arguments=hints["args"],
            results=tuple(kind for kind in answers if kind is not Job),
            is_long=Job in answers,
            role=role,
            toolset=toolset,
            destroys=destroys,
            answers_secret=answers_secret,
            head_start=head_start,
        )
        return function

    return register


def all_verbs() -> list[Verb]:
    return sorted(_verbs.values(), key=lambda entry: entry.name)


def verbs_in(toolset: Toolset) -> list[Verb]:
    included = TOOLSETS[: TOOLSETS.index(toolset) + 1]
    return [entry for entry in all_verbs() if entry.toolset in included]


def get_verb(name: str) -> Verb:
    if name not in _verbs:
        hint = suggest(name, sorted(_verbs))
        raise NotFoundError("unknown_verb", f"There is no verb {name[:80]!r}.", hint)
    return _verbs[name]
