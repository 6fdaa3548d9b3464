"""Running the host's file and git work on the server's own disk."""

from dataclasses import replace
from pathlib import Path

from prism_core.caller import Caller, Role
from prism_core.dispatch import InProcessServer
from prism_host.local.calls import WorkingFolder
from prism_host.local.home import machine_name, project_root
from projects.models import Checkout


def on_server(caller: Caller) -> tuple[InProcessServer, WorkingFolder]:
    """The first two arguments of any local verb. Only an operator is not confined."""
    origin = replace(caller.origin, machine=machine_name())
    working_folder = WorkingFolder(
        _working_folder(caller), not caller.has_role(Role.OPERATOR), caller.tied_to
    )
    return InProcessServer(replace(caller, origin=origin)), working_folder


def _working_folder(caller: Caller) -> Path:
    own = Checkout.objects.filter(
        project__pid=caller.tied_to, project__archived_at=None, machine=machine_name()
    )
    checkout = own.first() if caller.tied_to else None
    return Path(checkout.project_dir) if checkout else project_root()
