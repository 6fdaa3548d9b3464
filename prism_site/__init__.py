import gc

from prism_host.launcher.environment import adopt_server_environment

# Before any library is imported, since some read the environment as they load.
adopt_server_environment()

from prism_site.celery import app as celery_app  # noqa: E402

__all__ = ["celery_app"]

# Python's default collects so often that it takes a fifth of a Django process's start-up.
gc.set_threshold(50_000)
