"""Makes a write safe to retry: the same `request_id` gets the first answer and writes nothing."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from prism_core.caller import Caller
from prism_core.database import lock_until_commit
from prism_core.models import Receipt
from prism_core.prepared import insert, prepared
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.hashing import digest
from prism_host.protocol.headers import UNIQUE_REQUEST_PREFIX

# Long enough for a laptop that spooled a write to come back from a holiday.
KEPT_FOR = timedelta(days=90)

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def answer_once(
    caller: Caller, request: str, write: Callable[[], JsonObject], *, keep: bool
) -> JsonObject:
    """Run `write` unless this caller's `request_id` was seen. Call it inside a transaction."""
    # A spooled write may be delivered under a newer token than its first attempt had.
    owner = "" if caller.request_id.startswith(UNIQUE_REQUEST_PREFIX) else caller.name
    key = digest(owner, caller.tied_to, caller.request_id)
    lock_until_commit(key)
    if seen := _receipts_with(key=key):
        return _replay(seen[0], request)
    answer = write()
    receipt = Receipt(
        key=key,
        arguments_digest=digest(request),
        answer=answer if keep else None,
        mentions=list(set(_ID.findall(request + json.dumps(answer)))),
    )
    insert([receipt])
    return answer


def erase_answers_about(ids: Iterable[UUID]) -> None:
    """Drop kept answers that may quote these rows. Their requests still count as done."""
    Receipt.objects.filter(mentions__overlap=list(ids)).update(answer=None, arguments_digest="")


def delete_expired() -> None:
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


@prepared
def _receipts_with(*, key: str) -> QuerySet[Receipt]:
    return Receipt.objects.filter(key=key)


def _replay(receipt: Receipt, request: str) -> JsonObject:
    if receipt.answer is None:
        raise ConflictError(
            "already_done",
            "This request was carried out, but its answer was secret or has been forgotten.",
            "Use a new request_id to do it again.",
        )
    if receipt.arguments_digest != digest(request):
        raise ConflictError(
            "request_id_reused",
            "This request_id was already used for a different call, so nothing was written.",
            "Give each write its own request_id, and repeat one only to retry.",
        )
    return dict(receipt.answer)
