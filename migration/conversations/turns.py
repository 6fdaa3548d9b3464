"""Which turns are new, and the records that they become."""

from collections.abc import Sequence

from django.db.models import Q

from memory.anchors import as_stored
from memory.models import Anchors, Kind, Record, RecordQuerySet, Tombstone
from memory.namespaces import Namespace
from memory.services import rows
from memory.tombstones import Forgotten, source_mark, text_mark
from prism_core.caller import Caller
from prism_host.protocol.conversations import Turn
from prism_host.protocol.hashing import digest
from prism_host.protocol.masking import mask_secrets
from projects.models import Project


def records_of(project: Project) -> RecordQuerySet:
    """With every revision, and with those that an import has staged."""
    return Record.objects.filter(namespace=project.namespace, kind=Kind.CONVERSATION)


def source_key(key: str) -> str:
    return f"turn:{key}"


def words_key(thread: str, text: str) -> str:
    """Knows a turn that a hook reported before its transcript held it, and gave it a time."""
    return f"words:{digest(thread, text)[:32]}"


def thread_key(thread: str) -> str:
    return f"thread:{thread}"


def new_among(project: Project, turns: Sequence[Turn]) -> list[Turn]:
    """Each once, without those that are stored or were forgotten."""
    stored = records_of(project).filter(is_withheld=False).order_by()
    # By key alone, so that PostgreSQL does not read the whole project instead.
    keyed = Record.objects.filter(source_key__any=[source_key(turn.key) for turn in turns])
    found = keyed.exclude(source_key="").values_list("source_key", "namespace", "is_withheld")
    seen = {key for key, place, is_staged in found if place == project.namespace and not is_staged}
    turns = [turn for turn in turns if source_key(turn.key) not in seen]
    alike = stored.filter(thread__any={t.thread for t in turns}, text__in=[t.text for t in turns])
    seen.update(words_key(*row) for row in alike.values_list("thread", "text"))
    forgotten = _forgotten_among(project, turns)
    new = []
    for turn in turns:
        own = _keys_of(turn)
        if seen.isdisjoint(own) and not forgotten.covers(turn.text, *own):
            seen.update(own[:2])
            new.append(turn)
    return new


def record_for(caller: Caller, project: Project, turn: Turn) -> Record:
    """Unsaved and unnumbered."""
    record = Record(
        kind=Kind.CONVERSATION,
        text=turn.text,
        thread=turn.thread,
        speaker=turn.speaker,
        files=[mask_secrets(path)[0] for path in turn.files],
        occurred_at=turn.at,
        migration_source=turn.editor,
        source_key=source_key(turn.key),
    )
    rows.prepare(caller, Namespace.of(project), record)
    # Where the caller's checkout stands now says nothing about the turn.
    record.branch, record.persona = mask_secrets(turn.branch)[0], ""
    record.commit = (turn.anchoring and turn.anchoring.commit) or ""
    return record


def store_anchors(turns: Sequence[Turn], records: Sequence[Record]) -> None:
    Anchors.objects.bulk_create(
        Anchors(record=record, anchoring=as_stored(turn.anchoring.model_dump(mode="json")))
        for turn, record in zip(turns, records, strict=True)
        if turn.anchoring
    )


def _keys_of(turn: Turn) -> tuple[str, str, str]:
    return source_key(turn.key), words_key(turn.thread, turn.text), thread_key(turn.thread)


def _forgotten_among(project: Project, turns: Sequence[Turn]) -> Forgotten:
    """Forgetting a year of talk leaves too many tombstones to read them all for each exchange."""
    marks = {source_mark(key) for turn in turns for key in _keys_of(turn)}
    marks.update(text_mark(turn.text) for turn in turns)
    tombstones = Tombstone.objects.filter(namespace=project.namespace)
    return Forgotten(tombstones.filter(Q(digest__any=marks) | ~Q(phrases=[])))
