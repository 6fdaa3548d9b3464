"""Chooses the store for a walk: Neo4j if it is asked for, current and prompt, else PostgreSQL."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import datetime
from threading import Thread
from typing import TypeVar
from uuid import UUID

from django.conf import settings

from prism_host.protocol.errors import PrismError, UnavailableError
from trigraph import selectors
from trigraph.models import Entity
from trigraph.neo4j import outbox
from trigraph.profiles import Link, Profile

logger = logging.getLogger(__name__)

NEO4J = "neo4j"
STORES = ("postgresql", NEO4J)
# In seconds: how long each walk waits, and how long Neo4j is then left alone if it failed.
IMPACT_PATIENCE = 3.0
RECALL_PATIENCE = 0.1
REST = 10.0

Answer = TypeVar("Answer")

_resting_until = 0.0


def dependants(entity: Entity, depth: int, moment: datetime) -> dict[UUID, list[selectors.Step]]:
    def in_neo4j(version: UUID) -> dict[UUID, list[selectors.Step]] | None:
        from trigraph.neo4j import cypher

        return cypher.dependants(version, entity.id, depth, moment)

    paths = _ask(settings.PRISM_IMPACT_STORE, entity.project_id, in_neo4j, IMPACT_PATIENCE)
    return selectors.dependants(entity.id, depth, moment) if paths is None else paths


def links(project_id: UUID, profiles: Sequence[Profile]) -> dict[UUID, list[Link]]:
    """The references that recall's graph leg follows from each of these entities."""

    def in_neo4j(version: UUID) -> dict[UUID, list[Link]] | None:
        from trigraph.neo4j import cypher

        return cypher.links(version, [profile.id for profile in profiles])

    if not profiles:
        return {}
    found = _ask(settings.PRISM_RECALL_STORE, project_id, in_neo4j, RECALL_PATIENCE)
    return found or {profile.id: profile.links for profile in profiles}


def within(seconds: float, work: Callable[[], Answer]) -> Answer:
    """The driver has no deadline for a server that has stalled, so a thread does the waiting."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, name="neo4j", daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise UnavailableError(
            "neo4j_slow",
            f"Neo4j did not answer within {seconds:g} s.",
            "See its log. Prism works without it, and it catches up by itself.",
        ) from None


def _ask(
    store: str, project_id: UUID, walk: Callable[[UUID], Answer | None], patience: float
) -> Answer | None:
    global _resting_until
    if store != NEO4J or not settings.NEO4J_URL or time.monotonic() < _resting_until:
        return None
    if (version := outbox.current_version(project_id)) is None:
        return None
    try:
        answer = within(patience, lambda: walk(version))
    except PrismError as error:
        _resting_until = time.monotonic() + REST
        logger.warning("%s Walks use PostgreSQL for %g s.", error.message, REST)
        return None
    # A query is no snapshot in Neo4j, so it counts only if nothing was relayed while it ran.
    return answer if outbox.current_version(project_id) == version else None
