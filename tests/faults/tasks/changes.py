"""Changes to stored records. Each task makes records of its own, so that their state is known."""

from functools import partial

from tests.faults.tasks.records import expect_recall, todo

_DOUBT = {"prism_anchors report": {"doubted"}}
# Each step, and the state in which it leaves the record. `checks.changes_hold` reads that in SQL.
STEPS = [
    {"prism_record pin": {"pinned"}, "prism_record unpin": set()},
    {"prism_record retire": {"retired"}, "prism_record unretire": set()},
    {"prism_record revise": {"revised"}},
    {"prism_record supersede": {"superseded"}, "prism_record unsupersede": set()},
    {"prism_todo complete": {"done"}, "prism_todo update": set()},
    _DOUBT | {"prism_record confirm": {"confirmed"}},
    _DOUBT | {"prism_record retire": {"doubted", "retired"}},
    _DOUBT | {"prism_record revise": {"doubted", "revised"}},
    _DOUBT | {"prism_record supersede": {"doubted", "superseded"}},
    _DOUBT | {"prism_todo complete": {"doubted", "done"}},
    {"prism_review_pairs replaces": {"replaces", "superseded"}, "prism_review_pairs undo": set()},
    {"prism_review_pairs both_hold": {"both_hold"}, "prism_review_pairs undo": set()},
    {"prism_review_pairs repeats": {"repeats"}, "prism_review_pairs undo": set()},
]
_ANCHORING = {
    "anchors": [{"kind": "path", "name": "net.py", "paths": ["src/net.py"]}],
    "found_at": "2026-03-01T00:00:00Z",
}
_DOUBTS = [{"reason": "code", "message": "src/net.py was removed."}]


def change(steps, client):
    if "prism_todo complete" in steps:
        write = todo(client)
    else:
        write = client.remember("The mail queue runs on Redis, {}.")
    record, later = write.answer, {}
    if steps.keys() & {"prism_review_pairs undo", "prism_record supersede"}:
        later = client.remember("We moved the mail queue from Redis to PostgreSQL, {}.").answer
    states = client.ledger.states[record["id"]] = [set()]
    for entry, state in steps.items():
        states.append(state)
        client.change(entry, record["id"], **_arguments(entry, record, later, client.word("w")))
        del states[:-1]
        if not client.goes_on():
            break
    if "retired" not in states[-1]:
        expect_recall(client, write)


def _arguments(entry, record, later, word):
    match entry:
        case "prism_anchors report":
            finding = {"id": record["id"], "anchoring": _ANCHORING, "doubts": _DOUBTS}
            return {"pid": record["pid"], "findings": [finding]}
        case "prism_todo complete":
            return {"pid": record["pid"], "number": record["number"]}
        case "prism_todo update":
            return {"pid": record["pid"], "number": record["number"], "status": "open"}
        case "prism_record revise":
            return {"id": record["id"], "text": f"The mail queue is gone, {word}."}
    return {"id": record["id"]} | ({"by": later["id"]} if later else {})


TASKS = [partial(change, steps) for steps in STEPS]


def draft(client):
    """Of the kit's, which an operator rejects, reopens and approves."""
    slug = client.word("w")
    metadata = {"doc_type": "spec", "slug": slug}
    stored = client.call("inject_to_rag", pid=client.pid, content=slug, metadata=metadata)
    for action in ("reject", "reopen", "approve"):
        client.change(f"prism_review_drafts {action}", stored["id"], id=stored["id"])
