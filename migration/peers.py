"""Comparing another memory tool's store with what was imported of it. Nothing here writes.

The plan is one of documents, and is applied and undone as those are. It never retires a record:
people empty the old store once they have moved.
"""

from collections.abc import Iterator

from memory.models import Kind
from memory.services.forget import forgotten_in
from memory.statuses import status_if_unknown, statuses_of
from migration.documents import items
from migration.documents.matching import Stated
from migration.documents.payloads import PlanDetails, Statement
from migration.documents.planning import known_records
from migration.documents.relations import leads_to
from migration.models import Plan
from migration.plans import Proposal
from migration.readers.drafts import Dated, Draft
from prism_host.protocol import limits
from prism_host.protocol.hashing import digest
from prism_host.protocol.masking import mask_json, mask_secrets
from prism_host.protocol.peers import PEER, Memory, Store
from prism_host.protocol.snapshots import Skipped
from prism_host.protocol.text import plain
from projects.models import Project


def propose_memories(project: Project, store: Store) -> Proposal:
    limits.IMPORT_RECORDS.check(len(store.memories))
    skipped, warnings = list(store.skipped), list(store.warnings)
    name = mask_secrets(store.name)[0]
    provenance = {"migration_source": store.peer.value, "legacy_pid": ""}
    stated = _stated(project, store, name, skipped, warnings)
    lines = [items.item_for(each, provenance, []) for each in stated]
    plan = Plan(
        project=project,
        method=PEER,
        source=f"{store.peer} ({name})",
        content_digest=store.digest,
        skipped=mask_json([each.model_dump() for each in skipped], by_name=False)[0],
        warnings=mask_json(list(dict.fromkeys(warnings)), by_name=False)[0],
        details=PlanDetails(path="", commit=None, anchors=[]).as_json(),
    )
    return Proposal(plan, lines)


def _stated(
    project: Project, store: Store, name: str, skipped: list[Skipped], warnings: list[str]
) -> Iterator[Stated]:
    known = {each.key: each for each in known_records(project)}
    forgotten = forgotten_in(project.namespace)
    successors: dict[str, str] = {}
    for key, memory in {_key(store, each.id): each for each in store.memories}.items():
        draft = _draft(memory, warnings)
        statement = Statement.of(draft)
        successor = memory.successor and _key(store, memory.successor)
        if successor and not leads_to(successor, key, successors):
            statement.successor = successors[key] = successor
        is_same = key in known and known[key].entry.statement.words == statement.words
        if not draft.text or len(draft.text.encode()) > limits.RECORD_BYTES.maximum:
            reason = limits.RECORD_BYTES.error().message if draft.text else "an entry is empty"
            skipped.append(Skipped(path=name, reason=reason))
        elif not is_same and forgotten.covers(draft.text, key):
            skipped.append(Skipped(path=name, reason="an entry was forgotten"))
        else:
            yield Stated(draft, name, f"{PEER}:{store.peer}", statement, key, known.get(key))


def _key(store: Store, memory_id: str) -> str:
    return digest(PEER, store.peer, memory_id)


def _draft(memory: Memory, warnings: list[str]) -> Draft:
    words, found = mask_json([plain(memory.text), memory.title, memory.tags], by_name=False)
    warnings += found
    kind = Kind(memory.kind)
    status = memory.status or statuses_of(kind)[0]
    return Draft(
        kind,
        text=words[0],
        title=words[1],
        tags=words[2],
        status=(status if status in statuses_of(kind) else status_if_unknown(kind)).value,
        priority=memory.priority.value if memory.priority and kind == Kind.TODO else "",
        date=Dated(memory.date, "entry") if memory.date else None,
        is_entry=True,
    )
