"""The orchestration kit on a person's disk: its files, its configuration, and their checks."""
