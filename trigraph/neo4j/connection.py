"""neomodel's connection, made from `PRISM_NEO4J_URL`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from neo4j import Driver, GraphDatabase, NotificationMinimumSeverity
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError
from neomodel import db

from prism_host.protocol.errors import InvalidError, UnavailableError


@contextmanager
def connected() -> Iterator[None]:
    """Inside, `query` and neomodel reach Neo4j. Its failures come out as Prism's errors."""
    db.driver = _driver(settings.NEO4J_URL)
    try:
        yield
    except AuthError as error:
        raise UnavailableError(
            "neo4j_refused",
            "Neo4j refused the user name or the password.",
            "Give both in PRISM_NEO4J_URL, as in bolt://neo4j:PASSWORD@localhost:7687.",
        ) from error
    except (DriverError, OSError) as error:
        raise UnavailableError(
            "neo4j_unavailable",
            "Neo4j does not answer.",
            "Start it, or correct PRISM_NEO4J_URL. Prism works without it, and it will catch up.",
        ) from error
    except Neo4jError as error:
        # Only the code, since the message may quote stored text.
        raise UnavailableError(
            "neo4j_failed", f"Neo4j failed with {error.code}.", "See its log. Prism needs 5.26."
        ) from error


def query(cypher: str, **parameters: Any) -> list[list[Any]]:
    """Each names its index, so planning it again as the graph grows would only cost time."""
    return db.cypher_query(f"CYPHER replan=skip {cypher}", parameters, handle_unique=False)[0]


@cache
def _driver(url: str) -> Driver:
    # neomodel's own parser insists on a password, and takes no percent-encoding in it.
    try:
        parts = urlsplit(url)
        _ = parts.port
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        return GraphDatabase.driver(
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            auth=(user, password) if user else None,
            connection_timeout=2,
            connection_acquisition_timeout=10,
            notifications_min_severity=NotificationMinimumSeverity.OFF,
            telemetry_disabled=True,
        )
    except (ValueError, ConfigurationError):
        raise InvalidError(
            "invalid_neo4j_url",
            "PRISM_NEO4J_URL is not an address of Neo4j.",
            "Write it as bolt://neo4j:PASSWORD@localhost:7687, with the password percent-encoded.",
        ) from None
