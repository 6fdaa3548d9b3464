"""Running Prism's server on this machine: the embedded stores, the web server and the worker."""

from prism_host.launcher.control import start_detached, stop
from prism_host.launcher.state import running_url

__all__ = ["running_url", "start_detached", "stop"]
