"""The Markdown export, and the rebuild from it. `tables` says what both cover."""
