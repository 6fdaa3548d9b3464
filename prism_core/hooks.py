"""How a lower app lets a higher one take part, without importing it."""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

from prism_core.caller import Caller

P = ParamSpec("P")
R = TypeVar("R")


class Hook(Generic[P, R]):
    """A typed list of functions, filled in `AppConfig.ready()`.

    Unlike a model signal, a hook is called by name from a service, so bulk writes reach it too.
    It runs inside that service's transaction.
    """

    def __init__(self) -> None:
        self._functions: list[Callable[P, R]] = []

    def add(self, function: Callable[P, R]) -> None:
        if function not in self._functions:
            self._functions.append(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        return [function(*args, **kwargs) for function in self._functions]


# The PID of the project that a name or PID stands for. Raises if there is none.
resolve_pid: Hook[[Caller, str], str] = Hook()

# The PID and name of each project that a person can choose from.
project_choices: Hook[[Caller], list[tuple[str, str]]] = Hook()
