"""Export, rebuild, backup and restore. Their files travel as parcels, so any machine may ask."""

from typing import Literal
from uuid import UUID

from pydantic import Field

from backup import automatic, ownership, restore, tasks, transfers
from backup.export import contents
from backup.export.parity import Parity
from backup.export.services import Rebuilt
from backup.stored_secrets import Masked
from memory.index import embedding
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_core.schemas import Name, Result
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.exports import Holdings
from projects.selectors import get_project


class ParcelArguments(Arguments):
    action: Literal["discard"]
    parcel: UUID


@verb(Role.OPERATOR, toolset=None)
def prism_parcel(caller: Caller, args: ParcelArguments) -> Result:
    """Delete a parcel before it expires. GET /api/v1/parcels/ID fetches one, and PUT sends one
    under an id of your choosing, whole or in pieces with ?offset=N.
    """
    transfers.require_access(caller)
    transfers.path_of(args.parcel).unlink(missing_ok=True)
    return Result()


class ExportArguments(Arguments):
    project: Name | None = Field(None, description="A PID or name. Default: everything.")


@verb(Role.OPERATOR, toolset=None)
def prism_export(caller: Caller, args: ExportArguments) -> tasks.Exported | Job:
    """Make a Markdown export, as a ZIP parcel. `prism export` writes it to a folder."""
    caller.require_untied("An export")
    pid = get_project(caller, args.project).pid if args.project else None
    return jobs.enqueue(caller, tasks.export, pid=pid)


class RebuildArguments(Arguments):
    parcel: UUID | None = None


@verb(Role.OPERATOR, toolset=None)
def prism_rebuild(caller: Caller, args: RebuildArguments) -> Rebuilt | Job:
    """Load or merge the export in a parcel or, without one, make the search index again."""
    caller.require_untied("A rebuild")
    return jobs.enqueue(caller, tasks.rebuild, parcel=args.parcel and str(args.parcel))


@verb(Role.OPERATOR, toolset=None)
def prism_parity(caller: Caller, args: Arguments) -> Parity | Job:
    """Compare the live data with a scratch rebuild of its export."""
    caller.require_untied("A parity check")
    return jobs.enqueue(caller, tasks.check_parity)


@verb(Role.OPERATOR, toolset=None)
def prism_backup(caller: Caller, args: Arguments) -> tasks.BackedUp | Job:
    """Make a verified backup, as a parcel. `prism backup` writes it to a file."""
    caller.require_untied("A backup")
    return jobs.enqueue(caller, tasks.back_up)


class RestoreArguments(Arguments):
    parcel: UUID
    force: bool = False


@verb(Role.OPERATOR, toolset=None, destroys=True)
def prism_restore(caller: Caller, args: RestoreArguments) -> restore.Restored | Job:
    """Put the backup in a parcel in the place of all data. If there is any, that needs force."""
    caller.require_untied("A restore")
    restore.refuse_to_replace(force=args.force)
    return jobs.enqueue(caller, tasks.restore_backup, parcel=str(args.parcel), force=args.force)


class OwnershipArguments(Arguments):
    projects: dict[Name, UUID] = Field({}, description="Each project's id, by its PID.")
    records: list[UUID] = []


class Ownership(Result):
    is_ours: bool


@verb(Role.READER, toolset=None)
def prism_ownership(caller: Caller, args: OwnershipArguments) -> Ownership:
    """Tell whether an export or a backup that holds these may be replaced with nothing lost."""
    caller.require_untied("Checking an export or a backup")
    return Ownership(is_ours=ownership.is_ours(Holdings(args.projects, args.records)))


class Fingerprint(Result):
    # Null while there is no content.
    fingerprint: str | None


@verb(Role.READER, toolset=None)
def prism_fingerprint(caller: Caller, args: Arguments) -> Fingerprint:
    """Hash all content, to tell whether it has changed since an export."""
    caller.require_untied("The fingerprint")
    return Fingerprint(fingerprint=contents.fingerprint() if automatic.holds_data() else None)


class Backlog(Result):
    records: int


@verb(Role.READER, toolset=None)
def prism_embedding_backlog(caller: Caller, args: Arguments) -> Backlog:
    """Count the records, in all namespaces, that only keywords find so far."""
    caller.require_untied("The backlog")
    return Backlog(records=embedding.pending().values("record").distinct().count())


class MaskArguments(Arguments):
    dry_run: bool = True


@verb(Role.OPERATOR, toolset=None, destroys=True)
def prism_mask(caller: Caller, args: MaskArguments) -> Masked | Job:
    """Find the secrets that are stored in clear. With `dry_run` false, mask them for good."""
    caller.require_untied("Masking stored secrets")
    return jobs.enqueue(caller, tasks.mask_secrets, dry_run=args.dry_run)
