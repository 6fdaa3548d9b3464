"""Reading stored turns as conversations, and making a deliberate record of one."""

from django.db.models import Count, Exists, OuterRef, Subquery

from memory import selectors
from memory.models import Conversation, Kind, Record, RecordQuerySet
from memory.services.create import Written, create_record
from prism_core.caller import Caller
from prism_host.protocol.errors import InvalidError

KEPT_AS = (Kind.NOTE, Kind.DECISION, Kind.TODO)


def visible_conversations(caller: Caller) -> RecordQuerySet:
    """Each by its first turn."""
    turns = Record.objects.listed().filter(kind=Kind.CONVERSATION).order_by()
    own = turns.filter(thread=OuterRef("thread"), namespace=OuterRef("namespace"))
    visible = selectors.visible_records(caller).listed().filter(kind=Kind.CONVERSATION)
    firsts = visible.exclude(Exists(own.filter(number__lt=OuterRef("number"))))
    length = Subquery(own.values("thread").annotate(count=Count("id")).values("count"))
    return Conversation.objects.filter(id__in=firsts.values("id")).annotate(length=length)


def turns_beside(turn: Record) -> RecordQuerySet:
    """All of its conversation, in order."""
    place = {"namespace": turn.namespace, "kind": Kind.CONVERSATION, "thread": turn.thread}
    return Record.objects.listed().filter(**place).order_by("number")


def keep_as(caller: Caller, turn: Record, kind: str, title: str, text: str) -> Written:
    """A new record with the turn's date and a link back to it. The turn stays as it is."""
    if kind not in KEPT_AS:
        raise InvalidError(
            "invalid_arguments", "A turn cannot be kept as that.", "Choose note, decision or todo."
        )
    record = Record(
        kind=kind,
        title=title,
        text=text,
        occurred_at=turn.occurred_at,
        kept_from=turn.first_revision_id,
    )
    return create_record(caller, selectors.namespace_of(turn), record)
