"""The backups that Prism makes by itself: daily, before an upgrade, and before a restore."""

import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from backup.archive import column_in, rewrite_backup, write_backup
from backup.erasures import Erasures
from backup.ownership import is_ours
from memory.models import Record
from prism_core.caller import Caller
from prism_core.models import AuditEvent
from prism_host.protocol.errors import ConflictError, PrismError
from prism_host.protocol.exports import Holdings
from projects.models import Project

DAILY, BEFORE_UPGRADE, BEFORE_RESTORE = "daily", "before-upgrade", "before-restore"


def holds_data() -> bool:
    """Tokens do not count: even a new Prism has its operator's."""
    return Project.objects.exists() or Record.objects.exists()


def back_up(occasion: str, *, verify: bool = True) -> Path:
    """Write one to the backup folder, and then drop the oldest of the same occasion."""
    path: Path = settings.PRISM_HOME.backups / _name(
        occasion, f"{timezone.now():%Y%m%dT%H%M%S.%fZ}"
    )
    write_backup(path, verify=verify)
    for old in list(filter(_is_ours, _kept(occasion)))[: -max(settings.PRISM_BACKUP_KEEP, 1)]:
        old.unlink(missing_ok=True)
    return path


def is_daily_due() -> bool:
    yesterday = time.time() - timedelta(days=1).total_seconds()
    is_recent = any(path.stat().st_mtime > yesterday and _is_ours(path) for path in _kept(DAILY))
    return settings.PRISM_BACKUP_KEEP > 0 and not is_recent and holds_data()


def lasting_backups() -> list[Path]:
    """Those that may be kept for years. The daily ones are replaced within days."""
    return [*_kept(BEFORE_UPGRADE), *_kept(BEFORE_RESTORE)]


def erase_from_backups(caller: Caller) -> None:
    """Take what was forgotten or masked since out of the lasting backups."""
    erasures = Erasures.so_far()
    failures = []
    for path in filter(_is_ours, lasting_backups()):
        try:
            held = column_in(path, AuditEvent._meta.db_table, "id")
            if any(str(event.id) not in held for event in erasures.events):
                rewrite_backup(path, partial(erasures.repeat, caller))
        except PrismError as error:
            failures.append(f"{path}: {error.message}")
    if failures:
        raise ConflictError(
            "backup_not_rewritten",
            f"Forgotten or masked words may remain in {' '.join(failures)}",
            "Delete that file if you do not need it.",
        )


def _kept(occasion: str) -> list[Path]:
    return sorted(settings.PRISM_HOME.backups.glob(_name(occasion, "*")))


def _is_ours(path: Path) -> bool:
    """A home on another machine, or one that was wiped, may have had the same path."""
    with suppress(ConflictError):
        return is_ours(Holdings.of_backup(path))
    return False


def _name(occasion: str, moment: str) -> str:
    # Two homes may share the folder, and one may be a copy of the other.
    return f"{occasion}-{moment}-{settings.PRISM_HOME.key}.prism-backup"
