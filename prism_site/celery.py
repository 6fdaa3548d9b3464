"""Where `celery --app=prism_site` finds the app."""

import os

# Here the checks would only load every view.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

from prism_core.broker import app

__all__ = ["app"]
