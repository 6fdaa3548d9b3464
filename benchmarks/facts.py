"""`python -m benchmarks.facts`: a fact's write on an entity with a long history and a short one.

The two entities take turns, so that a busy machine slows them alike.
"""

import time
import uuid
from collections.abc import Callable
from statistics import median
from typing import Any

import typer
from pydantic import BaseModel

from prism_host.client.http import Client
from prism_host.protocol.errors import PrismError

FEW, MANY = 500, 5_000
TIMED = 60
# Every fact of the history changes the address, and one of this many other props.
PROPS = 50


class Medians(BaseModel):
    """In milliseconds."""

    few: float
    many: float


class FactWrites(BaseModel):
    few_facts: int
    many_facts: int
    # `prism_fact`, of the prop that every earlier fact changed.
    one_prop: Medians
    # `prism_transition`, of five of the others.
    many_props: Medians


def measure(client: Client, few: int = FEW, many: int = MANY) -> FactWrites:
    """Makes a project of its own on the client's server."""
    pid = client.call("prism_create", {"name": f"facts-{uuid.uuid4().hex[:8]}"})["pid"]
    for name, count in (("young", few), ("old", many)):
        entity = {"pid": pid, "type_name": "Component", "initial_props": {"key": name}}
        subject = {"subject_uuid": client.call("prism_entity", entity)["uuid"]}
        for number in range(count):
            props = {"url": _address(number), f"setting{number % PROPS}": number}
            client.call("prism_transition", subject | {"props": props})

    def in_turns(verb: str, stated: Callable[[int], dict[str, Any]]) -> Medians:
        times: dict[str, list[float]] = {"young": [], "old": []}
        for number in range(many, many + TIMED):
            for name in sorted(times, reverse=number % 2 == 0):
                started = time.perf_counter()
                client.call(verb, {"pid": pid, "subject_uuid": name} | stated(number))
                times[name].append(1000 * (time.perf_counter() - started))
        young, old = map(median, times.values())
        return Medians(few=young, many=old)

    return FactWrites(
        few_facts=few,
        many_facts=many,
        one_prop=in_turns("prism_fact", lambda n: {"predicate": "url", "value": _address(n)}),
        many_props=in_turns(
            "prism_transition",
            lambda n: {"props": {f"setting{(n + step) % PROPS}": n for step in range(5)}},
        ),
    )


def _address(number: int) -> str:
    return f"https://host{number}.harbor.example"


def main() -> None:
    """Measure the running server."""
    try:
        with Client.from_environment() as client:
            typer.echo(measure(client).model_dump_json(indent=2))
    except PrismError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    typer.run(main)
