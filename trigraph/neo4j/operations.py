"""What the worker, an operator and `prism doctor` do with the copy."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings

from prism_core.caller import Caller
from prism_core.schemas import Result
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError, PrismError
from prism_host.protocol.health import Check
from trigraph.models import Entity
from trigraph.neo4j import outbox, walks

logger = logging.getLogger(__name__)

LONGEST_LAG = timedelta(seconds=60)
DOCTOR_PATIENCE = 5.0
MOST_LISTED = 50

_last_failure = ""


class Rebuilt(Result):
    entities: int


class Verified(Result):
    ok: bool
    entities: int
    total_differences: int
    differences: list[str]


def relay_outbox() -> None:
    """A failure is logged once, however long it lasts."""
    global _last_failure
    from trigraph.neo4j import relay

    try:
        relay.relay()
    except PrismError as error:
        if error.code != _last_failure:
            logger.warning("%s", error)
        _last_failure = error.code
    else:
        _last_failure = ""


def rebuild(caller: Caller, progress: Callable[[int, int], object], *, take_over: bool) -> Rebuilt:
    require_usable(caller)
    from trigraph.neo4j import relay

    relay.rebuild(take_over=take_over, progress=progress)
    audit(caller, "neo4j.take_over" if take_over else "neo4j.rebuild", [])
    return Rebuilt(entities=Entity.objects.count())


def verify(caller: Caller, progress: Callable[[int, int], object]) -> Verified:
    require_usable(caller)
    from trigraph.neo4j import verification

    found = verification.differences(progress)
    return Verified(
        ok=not found,
        entities=Entity.objects.count(),
        total_differences=len(found),
        differences=found[:MOST_LISTED],
    )


def require_usable(caller: Caller) -> None:
    caller.require_untied("Neo4j's copy of every project")
    if not settings.NEO4J_URL:
        raise InvalidError(
            "neo4j_off",
            "This Prism has no Neo4j.",
            "Set PRISM_NEO4J_URL, and start the server again.",
        )


def check_copy() -> list[Check]:
    if not settings.NEO4J_URL:
        return []
    for name in ("PRISM_IMPACT_STORE", "PRISM_RECALL_STORE"):
        if getattr(settings, name) not in walks.STORES:
            choices = " or ".join(walks.STORES)
            return [Check("Neo4j", False, f"{name} names no store.", f"Set it to {choices}.")]
    lag = outbox.lag()
    behind = (
        f"Entities to copy: {lag.entities:,}, the oldest for {lag.age.total_seconds():.0f} s."
        if lag.entities
        else "No changes wait."
    )
    try:
        is_sound = _is_sound()
    except PrismError as error:
        return [Check("Neo4j", False, f"{error.message} {behind}", error.hint)]
    hint = "A worker does that within seconds, unless the graph is large. See the worker's log."
    if not is_sound:
        return [Check("Neo4j", False, "The copy has yet to be built.", hint)]
    if lag.age > LONGEST_LAG:
        return [Check("Neo4j", False, behind, hint)]
    return [Check("Neo4j", True, behind if lag.entities else "Up to date")]


def _is_sound() -> bool:
    from trigraph.neo4j import ownership
    from trigraph.neo4j.connection import connected

    copy = walks.within(DOCTOR_PATIENCE, connected()(ownership.find_copy))
    with connected():
        ownership.require_ours(copy)
    return ownership.is_sound(copy)
