"""The real settings, read in a temporary home. Each xdist worker gets its own."""

from tests.support.isolation import isolate_environment

isolate_environment()

from prism_site.settings import *  # noqa: E402, F403

# The cluster comes with this database migrated: see tests/support/cluster.py.
DATABASES["default"]["TEST"] = {"TEMPLATE": "prism"}  # noqa: F405
