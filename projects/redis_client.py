"""The way to Redis. Its library is slow to load, and neither a recall nor a write needs it."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from redis import Redis


@cache
def redis() -> "Redis":
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    # One retry replaces a connection that a restart has closed.
    return Redis.from_url(
        settings.REDIS_URL,
        decode_responses=True,
        socket_connect_timeout=0.5,
        socket_timeout=0.5,
        retry=Retry(NoBackoff(), 1),
    )


def unless_redis_is_down() -> suppress:
    """Leaves the block quietly if Redis does not answer."""
    from redis import RedisError

    return suppress(RedisError)
