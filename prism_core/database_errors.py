"""Telling a database that refuses some input from one that is away."""

from psycopg.errors import ProgramLimitExceeded

from prism_host.protocol.errors import TooLargeError


def refusal_in(error: Exception) -> TooLargeError | None:
    """Django files this under `OperationalError`, but no retry would help."""
    if not isinstance(error.__cause__, ProgramLimitExceeded):
        return None
    return TooLargeError(
        "limit_exceeded",
        "A name, key or path is too long for the database to index.",
        "Keep each under 2,000 bytes.",
    )
