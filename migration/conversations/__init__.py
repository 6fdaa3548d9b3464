"""Conversations from editors' transcripts: imported, kept as they go on, and forgotten."""

METHOD = "conversations"
