"""Backups: every row of one moment in one file, written and read by COPY alone."""
