"""Editors' configuration files: wiring Prism in and out, and leaving all else as it was."""

from prism_host.local.editors.filesystem import allow_folder, disallow_folder
from prism_host.local.editors.health import Wiring, check_wiring

__all__ = ["Wiring", "allow_folder", "check_wiring", "disallow_folder"]
