from migration.stored_secrets import Masked, mask_stored
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_host.protocol.arguments import Arguments


class MaskArguments(Arguments):
    dry_run: bool = True


@verb(Role.OPERATOR, toolset=None, destroys=True)
def prism_mask(caller: Caller, args: MaskArguments) -> Masked | Job:
    """Find the secrets that are stored in clear. With `dry_run` false, mask them for good."""
    caller.require_untied("Masking stored secrets")
    return jobs.enqueue(caller, mask_stored, dry_run=args.dry_run)
