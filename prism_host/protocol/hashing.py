"""Hashes that are stored or name files, so their results must never change."""

import hashlib
import os
from pathlib import Path


def digest(*parts: str) -> str:
    """The SHA-256 of some texts, joined by the one character that no stored text holds."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def path_key(path: Path, length: int) -> str:
    """A short name that tells this path from others."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:length]
