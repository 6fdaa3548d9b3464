"""Projects as they lie on this machine's disk."""
