"""The ways in over HTTP. They parse and format; the verbs do the work."""
