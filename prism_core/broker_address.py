from typing import Any
from urllib.parse import quote

from prism_host.protocol.errors import InvalidError


def broker_address(redis_url: str) -> tuple[str, dict[str, Any] | None]:
    """The address and TLS options with which Celery reaches the same Redis as redis-py does.

    Celery spells sockets and database numbers differently, and by default checks no certificate.
    """
    # Slow to load. Importing only a part would not wait for a thread that is loading the rest.
    import redis

    try:
        parts = redis.connection.parse_url(redis_url)  # type: ignore[no-untyped-call]
    except ValueError:
        raise InvalidError(
            "invalid_redis_url",
            "PRISM_REDIS_URL is not an address of Redis.",
            "Write it as redis://:PASSWORD@localhost:6379/0, with the password percent-encoded.",
        ) from None
    user, password = (quote(parts.get(name, ""), safe="") for name in ("username", "password"))
    login = f"{user}:{password}@" if user or password else ""
    database = parts.get("db", 0)
    if "path" in parts:
        return f"redis+socket://{login}{quote(parts['path'])}?virtual_host={database}", None
    host = parts.get("host", "localhost")
    server = f"[{host}]" if ":" in host else host
    address = f"{login}{server}:{parts.get('port', 6379)}/{database}"
    if parts.get("connection_class") is not redis.SSLConnection:
        return f"redis://{address}", None
    chosen = {name: value for name, value in parts.items() if name.startswith("ssl_")}
    return f"rediss://{address}", {"ssl_cert_reqs": "required", "ssl_check_hostname": True} | chosen
