"""Whether a folder has the kit. The bridge asks as it starts, so this imports next to nothing."""

import os
from pathlib import Path

CONFIG_FILE = "prism.config.json"


def find_kit(folder: Path) -> Path | None:
    """The kit's folder at or above `folder`, which may be a service's own repository."""
    holders = (each for each in (folder, *folder.parents) if os.path.lexists(each / CONFIG_FILE))
    return next(holders, None)
