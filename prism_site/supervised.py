"""The web process under `prism up`. It runs the chores, since a worker comes only for jobs."""

import sys
from typing import NoReturn

from django.core.handlers.wsgi import WSGIHandler

# gunicorn gives up when its worker ends with this status. After any other, it starts another.
_BOOT_ERROR = 3
# The first calls after a start should not have to share the process with them.
_CHORES_WAIT_SECONDS = 1


def application(*, check: bool) -> WSGIHandler:
    """With `check`, end at once unless `prism_prepare` has nothing to do."""
    try:
        from prism_site import wsgi
    except SystemExit as refusal:  # Of a setting.
        _give_up(str(refusal))
    # These need the apps loaded.
    from prism_core import jobs
    from prism_site.preparation import is_prepared

    if check and not is_prepared():
        _give_up("Not serving yet: the database or the model must be prepared first.")
    jobs.start_chores(after=_CHORES_WAIT_SECONDS)
    return wsgi.application


def _give_up(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(_BOOT_ERROR)
