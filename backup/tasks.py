"""The jobs that back up, restore, export and rebuild."""

from datetime import timedelta
from uuid import UUID, uuid4

from django.conf import settings

from backup import automatic, ownership, restore, schema, stored_secrets, transfers
from backup.archive import write_backup
from backup.export import contents, parity, services
from backup.export.tables import ENTITIES, RECORDS
from prism_core import jobs
from prism_core.caller import Caller
from prism_core.schemas import Result
from prism_host.local.export_folder import holdings_in, write_export
from prism_host.local.files import delete_abandoned_drafts, naming_disk_failures, replacing
from prism_host.protocol import exports
from prism_host.protocol.arguments import JsonObject
from projects.models import Project


class BackedUp(Result):
    parcel: UUID
    rows: dict[str, int]


@jobs.job("backup", can_retry=False)
def back_up(run: jobs.Run) -> JsonObject:
    run.report(0, 0, "Backing up and verifying")
    parcel = uuid4()
    tables = write_backup(transfers.path_of(parcel)).tables
    return BackedUp(
        parcel=parcel, rows={name: each.rows for name, each in tables.items()}
    ).as_json()


@jobs.job("restore", can_retry=False)
def restore_backup(run: jobs.Run, parcel: str, force: bool) -> JsonObject:
    return restore.restore(run, transfers.existing(parcel), force=force).as_json()


@jobs.job("daily_backup")
def back_up_daily(run: jobs.Run) -> JsonObject | None:
    return {"file": str(automatic.back_up(automatic.DAILY))} if automatic.is_daily_due() else None


@jobs.every(timedelta(hours=1))
def keep_backups_fresh() -> None:
    transfers.delete_expired()
    delete_abandoned_drafts(settings.PRISM_HOME.backups)
    if automatic.is_daily_due():
        jobs.enqueue_once(Caller.on_server(), back_up_daily)


class Exported(Result):
    parcel: UUID
    # The one project's folder, or "" for the whole export.
    covers: str
    records: int
    entities: int
    fingerprint: str


@jobs.job("export", can_retry=False)
def export(run: jobs.Run) -> JsonObject:
    project = Project.objects.filter(pid=run.job.pid).first()
    services.await_extraction()
    run.report(0, 0, "Exporting")
    with schema.locked_snapshot():
        rows = contents.collect(project)
        files = services.files_of(rows)
    parcel = uuid4()
    with naming_disk_failures(), replacing(transfers.path_of(parcel), private=True) as file:
        exports.pack(files, file)
    return Exported(
        parcel=parcel,
        covers=contents.folder_of(project.pid) if project else "",
        records=len(rows[RECORDS]),
        entities=len(rows[ENTITIES]),
        fingerprint=contents.fingerprint(rows),
    ).as_json()


@jobs.job("mask_secrets", can_retry=False)
def mask_secrets(run: jobs.Run, dry_run: bool) -> JsonObject:
    masked = stored_secrets.mask_stored(run, dry_run=dry_run)
    if not dry_run:
        erase_from_copies()
    return masked.as_json()


def erase_from_copies(*_: object) -> None:
    """Have the copies that the server keeps by itself lose what was forgotten or masked."""
    if automatic.lasting_backups():
        jobs.enqueue_once(Caller.on_server(), erase_from_backups)
    if (settings.PRISM_HOME.export / exports.MANIFEST).exists():
        jobs.enqueue_once(Caller.on_server(), refresh_home_export)


@jobs.job("erase_from_backups", one_at_a_time=True)
def erase_from_backups(run: jobs.Run) -> None:
    automatic.erase_from_backups(run.caller)


@jobs.job("refresh_home_export", one_at_a_time=True)
def refresh_home_export(run: jobs.Run) -> None:
    """Takes forgotten words out of the export that `prism migrate` keeps in the server's home."""
    folder = settings.PRISM_HOME.export
    if ownership.is_ours(holdings_in(folder)):
        with schema.locked_snapshot():
            files = services.files_of(contents.collect())
        # A refusal would put the names of edited files, which quote records, in this job's row.
        write_export(folder, files, force=True)


@jobs.job("rebuild", present=transfers.present_report, can_retry=False)
def rebuild(run: jobs.Run, parcel: str | None) -> JsonObject:
    if parcel is None:
        return transfers.store_report(services.rebuild_index(run))
    return transfers.store_report(
        services.rebuild_from(run, exports.unpack(transfers.existing(parcel)))
    )


@jobs.job("parity", present=transfers.present_report, can_retry=False)
def check_parity(run: jobs.Run) -> JsonObject:
    return transfers.store_report(parity.check_parity(run))
