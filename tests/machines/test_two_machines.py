"""Machines with their own homes, project roots and names, through the real command and bridge."""

import json
import shutil
import uuid
from pathlib import Path

import pytest

from tests.migration.support import SAMPLES
from tests.support.bridge import bridge
from tests.support.git import git
from tests.support.live_server import LiveServer, eventually


@pytest.fixture
def machine(tmp_path, new_token):
    homes = []

    def log_in(name, url, role):
        here = LiveServer(tmp_path / name, PRISM_MACHINE=name)
        homes.append(here.home.path)
        done = here.prism("login", url, input=new_token(role)["token"])
        assert done.returncode == 0, done.stderr
        return here

    yield log_in
    for home in homes:
        shutil.rmtree(home)


def test_two_machines_share_one_memory_and_the_server_needs_no_files(server, machine, tmp_path):
    on_the_server = set(server.project_root.rglob("*"))
    desktop, laptop = (
        machine("desktop", server.url, "operator"),
        machine("laptop", server.url, "agent"),
    )
    name, origin = f"app-{uuid.uuid4().hex[:8]}", tmp_path / "origin.git"

    with bridge(desktop, name="cursor") as editor:
        created = editor.call("prism_create", name=name)
        pid, folder = created["pid"], Path(created["project_dir"])
        editor.call("prism_decide", pid=pid, title="Queue", decision="Invoices go through Kafka.")
        editor.call("prism_wrap", pid=pid, summary="The consumer is half written.")
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Begin")
    git(tmp_path, "clone", "-q", "--bare", folder, origin)
    git(folder, "remote", "add", "origin", origin.as_uri())
    # Any call from the checkout tells the server of its remote. Until then, a clone may be a copy.
    assert "Kafka" in desktop.prism("recall", "invoices", cwd=folder).stdout

    cloned = json.loads(laptop.prism("clone", origin.as_uri(), "--json").stdout)
    checkout = Path(cloned["project_dir"])
    notes = shutil.copytree(SAMPLES, laptop.project_root / "notes")
    # Another test finds its own copy of the sample on this server by the old PID.
    for file in ("tidewatch/.dfw/project.json", "Vault/projects/tidewatch/_index.md"):
        (notes / file).write_bytes((notes / file).read_bytes().replace(b"TW4K2", b"TW4K3"))
    vault = str(notes / "tidewatch")
    with bridge(laptop, cwd=checkout) as editor:
        briefing = editor.call("prism_start")
        found = editor.call("semantic_recall", query="message broker for billing", detail="full")
        hit = found["results"][0]
        editor.call("prism_migrate_dfw", vault_path=vault)
        imported = editor.call("prism_migrate_dfw", vault_path=vault, dry_run=False)

    assert (folder.parent, checkout.parent) == (desktop.project_root, laptop.project_root)
    assert cloned["pid"] == briefing["pid"] == pid
    assert "half written" in json.dumps(briefing["last_wrap"])
    assert (hit["title"], hit["provenance"]["author"]) == ("Queue", "cursor@desktop")
    assert imported["applied"]
    assert imported["counts"]["decision"] > 0
    assert set(server.project_root.rglob("*")) == on_the_server
    assert not desktop.home.state_file.exists()
    assert not laptop.home.state_file.exists()


def test_what_was_written_offline_arrives_after_the_editor_has_closed(
    machine, gateway, operator, shared_pid
):
    laptop = machine("laptop", gateway.url, "operator")
    folder = laptop.project_root / "checkout"
    folder.mkdir()
    (folder / "PRISM.md").write_text(f"---\npid: {shared_pid}\n---\n")

    with bridge(laptop, cwd=folder, name="cursor") as editor:
        editor.call("prism_start")
        gateway.state = "down"
        assert editor.call("prism_start")["stale"]
        assert editor.call("prism_todo", action="add", text="From the editor")["spooled"]
    assert "spool" in laptop.prism("remember", "From the shell", cwd=folder).stdout
    gateway.state = "asleep"
    eventually(lambda: "is out of reach" in laptop.prism("hook", "start", cwd=folder).stdout)
    gateway.state = "awake"

    eventually(lambda: not list(laptop.home.path.glob("spool/*/*.json")))
    records = operator("prism_record", action="list", pid=shared_pid)["items"]
    authors = {record["text"]: record["provenance"]["author"] for record in records}
    assert (len(records), authors["From the editor"]) == (2, "cursor@laptop")
    assert authors["From the shell"].startswith("token-")
