"""Reaching a Prism server, and going on while it is away."""

import sys

# Where it can, httpx loads a command line of its own, which takes longer than all the rest.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
