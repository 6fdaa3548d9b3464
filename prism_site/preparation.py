"""Whether `prism_prepare` has anything to do. At most starts it has not, and is spared."""

import logging

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader

from backup import first_format, schema
from memory.index import embedder
from prism_core.services import tokens
from prism_host.protocol.errors import PrismError

logger = logging.getLogger(__name__)


def is_prepared() -> bool:
    """On any doubt it says no, since `prism_prepare` tells the person what is wrong."""
    try:
        check_connection()
        if not (settings.PRISM_HOME.secret_key_file.exists() and is_schema_current()):
            return False
        tokens.provide_operator_token()
        embedder.load()
        return not first_format.has_records_to_upgrade()
    except (DatabaseError, PrismError) as error:
        logger.warning("%s", error)
        return False
    finally:
        connection.close()


def is_schema_current() -> bool:
    return schema.applied_steps() == MigrationLoader(None).disk_migrations.keys()


def check_connection() -> None:
    # The pool would retry until its time is up, and then hide the cause.
    with connection.wrap_database_errors:
        connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
