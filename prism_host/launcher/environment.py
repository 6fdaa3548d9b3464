"""Keeps another application's environment out of Prism's server.

An editor hands the bridge whatever its project exported, and Prism's libraries read the same
variables as that project's: Celery's broker, libpq's port, gunicorn's arguments.
"""

import os
import re

from prism_host.local.home import Home

_FOREIGN = re.compile(
    r"""
      (CELERY|KOMBU|DJANGO|GUNICORN|PSYCOPG|NEO4J|NEOMODEL|PROMETHEUS|FASTMCP)_\w+ | PG\w+
    | (DATABASE|REDIS)_URL | prometheus_multiproc_dir | REMAP_SIGTERM
    # gunicorn
    | WEB_CONCURRENCY | PORT | SCRIPT_NAME | FORWARDED_ALLOW_IPS | LISTEN_(FDS|PID) | NOTIFY_SOCKET
    # Python, apart from those that say where it is installed and how it encodes
    | PYTHON(PATH|STARTUP|INSPECT|OPTIMIZE|WARNINGS|DEVMODE|BREAKPOINT|VERBOSE|NEO4JDEBUG)
    # git, when a hook or an alias runs the command
    | GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX)
    """,
    re.VERBOSE,
)
# Both libraries report usage to their makers unless this is set before they are imported.
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
_LASTING = (
    *("PRISM_ALLOWED_HOSTS", "PRISM_REQUIRE_TLS", "PRISM_RATE_LIMIT", "PRISM_BACKUP_KEEP"),
    *("PRISM_EMBEDDING_MODEL", "PRISM_GRAPH", "PRISM_NEO4J_URL", "TZ"),
)


def lasting_settings() -> dict[str, str]:
    """What a server that an editor starts must share with the last one.

    Without them it would delete backups that were to be kept, embed everything anew, or let Neo4j
    fall behind. Neo4j's address holds a password, so only the home's owner can read their file.
    """
    settings = {name: value for name in _LASTING if (value := os.environ.get(name))}
    if os.environ.get("PRISM_BACKUP_DIR"):
        settings["PRISM_BACKUP_DIR"] = str(Home.from_environment().backups)
    return settings


def server_environment(defaults: dict[str, str] | None = None) -> dict[str, str]:
    """This process's environment, as a process of the server should inherit it."""
    # An editor may pass on a variable that is not set as an empty one.
    unset = {name: value for name, value in (defaults or {}).items() if not os.environ.get(name)}
    given = dict(os.environ) | unset
    own = {name: value for name, value in given.items() if not _FOREIGN.fullmatch(name)}
    if not own.get("PRISM_EMBEDDING_MODEL"):
        # The usual model is public, so its download need not say whose machine this is.
        own["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
    return own | _NO_TELEMETRY


def adopt_server_environment() -> None:
    """The same for this process, which `manage.py` or a test may have started."""
    wanted = server_environment()
    # Whatever started Django has chosen its settings already.
    for name in os.environ.keys() - wanted.keys() - {"DJANGO_SETTINGS_MODULE"}:
        del os.environ[name]
    os.environ.update(wanted)
