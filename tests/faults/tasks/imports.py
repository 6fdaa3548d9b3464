"""Imports of files, conversations, git history and other tools' memories."""

from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from prism_host.local.snapshots.history import take_history
from tests.code.repository import Repository
from tests.faults.ledger import PARTS
from tests.faults.tasks.records import expect_recall

_ROWS = 3


def files(client):
    write = client.begin("import", rows=_ROWS)
    texts = (f"# Part {n}\n\nThe valve was painted, {write.marker}." for n in range(_ROWS))
    sent = [
        {"path": f"{uuid4().hex}.md", "content": b64encode(text.encode()).decode()}
        for text in texts
    ]
    root = f"/elsewhere/{uuid4().hex}"
    snapshot = {"method": "folder", "path": root, "trees": [{"root": root, "files": sent}]}
    arguments = {"pid": client.pid, "snapshot": snapshot, "wait": 0}
    client.call("prism_import_snapshot", **arguments)
    client.send(write, "prism_import_snapshot", dry_run=False, **arguments)


def move_in(client):
    write = client.begin("moving in", rows=_ROWS)
    memories = [{"id": uuid4().hex, "text": f"Bead {n} of {write.marker}"} for n in range(_ROWS)]
    store = {"peer": "beads", "name": uuid4().hex, "memories": memories}
    plan = client.call("prism_import_memories", pid=client.pid, store=store)
    client.send(write, "prism_import apply", plan_id=plan["plan_id"], wait=0)


def history(client):
    """A project has one history, so this makes one."""
    pid = new_project(client)
    with TemporaryDirectory() as folder:
        repository = Repository.new(Path(folder) / "repository")
        for entry, arguments in {
            "prism_import_history": {"dry_run": False},
            "prism_import_commits": {},
        }.items():
            write = client.begin("commit", PARTS)
            repository.commit({f"src/{write.marker}/__init__.py": f"NAME = {uuid4().hex!r}\n"})
            taken = take_history(repository.top).model_dump(mode="json")
            if arguments:
                client.finish(entry, pid=pid, history=taken)
            write.answer = client.finish(entry, pid=pid, history=taken, **arguments) | {"pid": pid}


def talk(client):
    """An exchange, as the stop hook sends it. The project's conversations are being kept."""
    write = client.begin("exchange", rows=2)
    client.send(write, "prism_conversations keep", pid=client.pid, turns=_exchange(write))
    return write


def forget_talk(client):
    write = talk(client)
    expect_recall(client, write)
    write.may_be_forgotten = True
    client.finish("prism_conversations forget", pid=client.pid, conversation=_session(write))
    write.is_forgotten = True
    expect_recall(client, write)


def past_talk(client, pid=None):
    """Applying this import is the yes to keeping new conversations."""
    write = client.begin("past exchange", pid=pid, rows=2)
    turns = _exchange(write)
    plan = client.call("prism_conversations preview", pid=pid or client.pid, turns=turns)
    write.answer = client.finish("prism_import apply", plan_id=plan["plan_id"])


def stop_talk(client):
    past_talk(client, pid := new_project(client))
    client.call("prism_conversations stop", pid=pid)
    # With no rows to its name, any that is stored counts as a fault.
    turns = _exchange(client.begin("exchange after a stop", pid=pid, rows=0))
    client.call("prism_conversations keep", pid=pid, turns=turns)


def new_project(client):
    return client.finish("prism_create", name=client.word("w"))["pid"]


def _session(write):
    """Not the marker itself, since a job's arguments keep a conversation's name."""
    return write.marker[::-1]


def _exchange(write):
    said = {"person": f"Why is {write.marker} slow?", "agent": f"{write.marker} lacks an index."}
    conversation = {"editor": "codex", "session": _session(write)}
    return [
        conversation | {"key": uuid4().hex, "speaker": speaker, "text": text}
        for speaker, text in said.items()
    ]
