import gc
import os

from prism_host.launcher.environment import adopt_server_environment

# Before any library is imported, since some read the environment as they load.
adopt_server_environment()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")

# Python's default collects so often that it takes a fifth of a Django process's start-up.
gc.set_threshold(50_000)
