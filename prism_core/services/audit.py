from collections.abc import Iterable

from prism_core.caller import Caller
from prism_core.models import AuditEvent, Row
from prism_core.prepared import insert


def audit(caller: Caller, action: str, targets: Iterable[Row], pid: str | None = None) -> None:
    """Log a change, such as "record.revise". Call it in the transaction that makes the change."""
    event = AuditEvent(
        action=action,
        pid=pid or "",
        targets=[target.id for target in targets],
        request_id=caller.request_id,
        **caller.signature,
    )
    insert([event])
