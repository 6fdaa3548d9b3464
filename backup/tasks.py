"""The jobs that back up and restore."""

from datetime import timedelta
from uuid import UUID, uuid4

from django.conf import settings

from backup import automatic, restore, transfers
from backup.archive import write_backup
from prism_core import jobs
from prism_core.caller import Caller
from prism_core.schemas import Result
from prism_host.local.files import delete_abandoned_drafts
from prism_host.protocol.arguments import JsonObject


class BackedUp(Result):
    parcel: UUID
    rows: dict[str, int]


@jobs.job("backup")
def back_up(run: jobs.Run) -> JsonObject:
    run.report(0, 0, "Backing up and verifying")
    parcel = uuid4()
    tables = write_backup(transfers.path_of(parcel)).tables
    return BackedUp(
        parcel=parcel, rows={name: each.rows for name, each in tables.items()}
    ).as_json()


@jobs.job("restore")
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
