"""The orchestration kit on a person's disk: its files, its configuration, and their checks.

The bridge calls `find_kit` as it starts, so this module imports next to nothing.
"""

import os
from pathlib import Path

KIT_CONFIG_FILE = "prism.config.json"


def find_kit(folder: Path) -> Path | None:
    """The kit's folder at or above `folder`, which may be a service's own repository."""
    holders = (
        each for each in (folder, *folder.parents) if os.path.lexists(each / KIT_CONFIG_FILE)
    )
    return next(holders, None)
