"""Writing, recalling and forgetting records."""

from tests.faults.clients import UnansweredError
from tests.faults.ledger import INBOX, PROJECTS

# More than a write embeds by itself, so a job has to finish the work.
_BATCH = 60


def note(client):
    client.notes.append(client.remember())


def todo(client):
    write = client.begin("todo")
    client.send(write, "prism_todo add", pid=client.pid, text=f"Oil the pump, {write.marker}.")
    return write


def decision(client):
    write = client.begin("decision")
    client.send(write, "prism_decide", pid=client.pid, title="Tides", decision=write.marker)


def capture(client):
    item = client.begin("capture", INBOX)
    answer = client.send(item, "prism_capture", text=f"Move the siren to {item.marker}?")
    if "id" in answer and client.goes_on():
        if client.goes_on():
            client.call("prism_triage discard", inbox_id=answer["id"])
            client.call("prism_triage reopen", inbox_id=answer["id"])
        write = client.begin("triage", marker=item.marker)
        client.send(write, "prism_triage to_project", inbox_id=answer["id"], target_pid=client.pid)


def batch(client):
    write = client.begin("batch", rows=_BATCH)
    records = [{"text": f"Reading {n} of {write.marker}"} for n in range(_BATCH)]
    client.send(write, "prism_remember_many", pid=client.pid, records=records)


def project(client):
    write = client.begin("project", PROJECTS)
    client.send(write, "prism_create", name=write.marker, wait=0)


def recall(client):
    """What this client was told is stored must be found at once, whatever died since."""
    if client.notes:
        expect_recall(client, client.random.choice(client.notes[-5:]))


def forget(client):
    """The recall before it puts the record into the search cache, which must then drop it."""
    write = client.remember("Locker code {}")
    expect_recall(client, write)
    write.may_be_forgotten = True
    client.change("prism_record forget", write.answer["id"], id=write.answer["id"])
    write.is_forgotten = True
    expect_recall(client, write)
    if not client.call("prism_is_forgotten", texts=[f"Locker code {write.marker}"])["forgotten"]:
        client.complain(f"{write} left no tombstone")


def expect_recall(client, write):
    """Returns the hits that hold its marker."""
    hits = client.call("semantic_recall", pid=client.pid, query=write.marker)["results"]
    hits = [hit for hit in hits if write.marker in hit["text"]]
    if bool(hits) == write.is_forgotten:
        client.complain(f"{write} was {'still' if write.is_forgotten else 'not'} recalled at once")
        raise UnansweredError
    return hits


def read(client):
    """These only have to answer, or to fail as the manual says."""
    for entry, arguments in {
        "prism_briefing": {},
        "prism_record list": {},
        "prism_why": {"path": "src/net.py"},
        "prism_story unanchored": {"names": [{"path": "src"}]},
        "prism_story tell": {"names": [{"path": "src"}]},
        "prism_anchors list": {},
        "prism_review_pairs list": {},
        "prism_hook prompt": {"prompt": "When was the gauge checked?"},
        "prism_hook file": {"paths": ["src/net.py"]},
        "prism_conversations status": {},
        "prism_import_versions": {},
    }.items():
        client.call(entry, pid=client.pid, **arguments)
    client.call("prism_ownership", records=[write.answer["id"] for write in client.notes[-1:]])


def mask(client):
    client.finish("prism_mask", dry_run=False)
