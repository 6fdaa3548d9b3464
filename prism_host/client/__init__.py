"""Reaching a Prism server, and going on while it is away."""
