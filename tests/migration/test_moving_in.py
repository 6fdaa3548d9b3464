import json
from contextlib import closing

import pytest

from prism_host.local.peers.stores import Wanted, find_store, read_store
from prism_host.protocol.errors import PrismError
from prism_host.protocol.peers import Peer
from tests.fixtures import OPERATOR
from tests.migration.peer_stores import (
    MARCH,
    database,
    insert,
    issue,
    json_lines,
    memory,
    observation,
)
from tests.migration.support import commit, day, reasons, write

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def move(call, pid, tmp_path):
    def move(peer, path, **options):
        store = read_store(peer, path, Wanted(["Harbor"], [tmp_path / "harbor"], **options))
        preview = call("prism_import_memories", pid=pid, store=store.model_dump(mode="json"))
        return call("prism_import", action="apply", plan_id=preview["plan_id"])

    return move


def by_opening(imports):
    return {each["text"].split("\n")[0]: each for each in imports.records()}


def test_mcp_memory_service_is_read_while_it_runs(move, imports, tmp_path):
    rows = [
        memory("Port 80.", superseded_by="Port 8080."),
        memory("Port 8080.", "proj:harbor,net", memory_type="decision", created_at=MARCH + 86400),
        memory(f"CI has {TOKEN}", "", metadata='{"project_context": {"name": "harbor"}}'),
        memory("No date.", '["harbor"]', created_at=0),
        memory("Deleted.", deleted_at=MARCH),
        memory("Associated.", content_hash="assoc_1_2"),
        memory("About a harbor, in another project.", "harbor,proj:atlas"),
        memory("Nobody's.", None),
    ]
    path = tmp_path / "odd #1?" / "sqlite_vec.db"
    with closing(database(path, memories=rows)) as running:
        running.execute("BEGIN IMMEDIATE")
        insert(running, "memories", **memory("Not committed yet."))
        first = move(Peer.MEMORY_SERVICE, path)
        records = by_opening(imports)
        running.execute("COMMIT")

    old, new, undated = records.pop("Port 80."), records.pop("Port 8080."), records.pop("No date.")
    assert (old["status"], old["superseded_by"]) == ("superseded", new["id"])
    assert (new["kind"], new["tags"]) == ("decision", ["proj:harbor", "net", "decision"])
    assert (day(new), day(undated)) == (("2026-03-02", "entry"), (None, None))
    assert new["provenance"]["migration_source"] == "mcp-memory-service"
    assert [text[:7] for text in records] == ["CI has "]
    assert TOKEN not in json.dumps([records, first])
    assert "other projects" in reasons(first)["2 entries"]

    before = path.read_bytes()
    assert move(Peer.MEMORY_SERVICE, path)["changes"] == {"new": 1, "unchanged": 4}
    assert move(Peer.MEMORY_SERVICE, path, everything=True)["changes"]["new"] == 2
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    imports.undo(first)
    assert len(imports.records()) == 3


def test_claude_mem_gives_its_observations_and_summaries(move, imports, tmp_path):
    files = json.dumps([str(tmp_path / "harbor/src/net.py")])
    observations = [
        observation(
            "Retry thrice",
            type="decision",
            narrative="More overloads the port.",
            facts='["It was five"]',
            concepts='["gotcha"]',
            files_modified=files,
        ),
        observation("In a worktree", "harbor/fix-tides"),
        observation(None, "old-name", merged_into_project="harbor", text="From version 3."),
        observation("Salaries", type="sensitive"),
        observation("Elsewhere", "harbor-docs"),
    ]
    summary = {"project": "harbor", "request": "Fix tides", "created_at": "2026-03-03T12:00:00Z"}
    summaries = [summary | {"learned": "UTC."}]
    path = tmp_path / "claude-mem.db"
    database(path, observations=observations, session_summaries=summaries).close()

    move(Peer.CLAUDE_MEM, path)

    assert [(each["kind"], each["text"], day(each)[0]) for each in imports.records()] == [
        (
            "decision",
            "More overloads the port.\n\n- It was five\n\nChanged: `src/net.py`",
            "2026-03-01",
        ),
        ("journal", "Fix tides\n\n## Learned\n\nUTC.", "2026-03-03"),
        ("note", "In a worktree", "2026-03-01"),
        ("note", "From version 3.", "2026-03-01"),
    ]
    assert imports.get("ADR-1")["tags"] == ["decision", "gotcha"]


def test_beads_keeps_statuses_and_priorities(move, imports, tmp_path):
    duplicate = [{"depends_on_id": "b-1", "type": "duplicates"}]
    lines = [
        issue("b-1", "Urgent", priority=0, labels=["net"], comments=[{"id": 1, "text": "Seen"}]),
        issue("b-2", "Claimed", status="hooked", priority=4, labels=None),
        issue("b-3", "Merged", status="closed", updated_at="2026-03-05T00:00:00Z"),
        issue("b-3", "Merged", updated_at="2026-03-02T00:00:00Z"),
        issue("b-4", "Again", status="closed", dependencies=duplicate),
        issue("b-5", "Custom \ud83d", status="qa", created_at="0001-01-01T00:00:00Z"),
        issue(
            "b-6", "Old", issue_type="decision", status="closed", close_reason="Superseded by b-7."
        ),
        issue("b-7", "New", issue_type="decision"),
        issue("b-8", "Gone", status="tombstone"),
        issue("b-9", "Ping", issue_type="message"),
        {"_type": "memory", "key": "tides", "value": "Tides are in UTC."},
        '{"id": "b-10", "tit',
    ]
    write(tmp_path, {"issues.jsonl": json_lines(*lines).replace("\n", "\r\n").encode("utf-8-sig")})

    answer = move(Peer.BEADS, tmp_path / "issues.jsonl")

    records = by_opening(imports)
    assert {text: (each["status"], each["priority"]) for text, each in records.items()} == {
        "Urgent (b-1)": ("open", "critical"),
        "Claimed (b-2)": ("in_progress", "low"),
        "Merged (b-3)": ("done", "normal"),
        "Again (b-4)": ("dropped", "normal"),
        "Custom \ufffd (b-5)": ("open", "normal"),
        "Old (b-6)": ("superseded", None),
        "New (b-7)": ("accepted", None),
        "Tides are in UTC.": ("active", None),
    }
    assert records["Old (b-6)"]["superseded_by"] == records["New (b-7)"]["id"]
    assert records["Urgent (b-1)"]["tags"] == ["net", "task"]
    assert records["Urgent (b-1)"]["text"].endswith("- Seen")
    assert day(records["Custom \ufffd (b-5)"]) == (None, None)
    assert reasons(answer)["issues.jsonl, line 12"] == "it is not valid JSON"
    assert "'qa'" in answer["warnings"][0]


def test_a_repeat_takes_changes_and_respects_what_was_done_here(move, imports, call, pid, tmp_path):
    path = tmp_path / "issues.jsonl"
    titles = ["Close there", "Close here", "Forget the lighthouse keeper", "Drop there"]
    rows = [issue(f"b-{number}", title) for number, title in enumerate(titles)]
    path.write_text(json_lines(*rows))
    move(Peer.BEADS, path)
    call("prism_todo", action="complete", pid=pid, number=2)
    call.by(OPERATOR)("prism_record", action="forget", pid=pid, id="TODO-3")
    path.write_text(json_lines(rows[0] | {"status": "closed"}, *rows[1:3]))

    again = move(Peer.BEADS, path)

    assert again["changes"] == {"changed": 1, "unchanged": 1}
    assert [each["status"] for each in imports.records()] == ["done", "done", "open"]
    assert "lighthouse" not in json.dumps(again)
    imports.undo(again)
    assert [each["status"] for each in imports.records()] == ["open", "done", "open"]


def test_the_official_servers_graph_becomes_undated_notes(move, imports, tmp_path):
    def entity(name, *observations):
        return {"type": "entity", "name": name, "entityType": "thing", "observations": observations}

    relation = {"type": "relation", "from": "harbor", "to": "Redis", "relationType": "uses"}
    rows = [
        entity("harbor", "Ships on Fridays"),
        entity("Redis", "Version 7"),
        entity("Cat", "Grey"),
    ]
    write(
        tmp_path, dict.fromkeys(["memory.json", "harbor/memory.json"], json_lines(*rows, relation))
    )

    move(Peer.MCP_MEMORY, tmp_path / "memory.json")

    assert [(each["title"], each["text"], day(each)[0]) for each in imports.records()] == [
        ("harbor", "- Ships on Fridays\n- harbor uses Redis", None),
        ("Redis", "- Version 7", None),
    ]
    own_file = move(Peer.MCP_MEMORY, tmp_path / "harbor/memory.json")
    assert own_file["changes"] == {"new": 1, "unchanged": 2}


@pytest.mark.parametrize(
    ("peer", "name", "code", "words"),
    [
        (Peer.CLAUDE_MEM, "other.db", "unreadable_store", "no such table: observations"),
        (Peer.CLAUDE_MEM, "notes.txt", "unreadable_store", "not a database"),
        (Peer.BEADS, "notes.txt", "unreadable_store", "line 1"),
        (Peer.BEADS, "other.db", "unreadable_store", "not text"),
        (Peer.BEADS, ".", "store_not_found", "bd export"),
        (Peer.SERENA, ".", "store_not_found", "--from serena PATH"),
        (Peer.MEMORY_SERVICE, "other.db", "project_not_in_store", "It names atlas"),
    ],
)
def test_the_wrong_store_is_refused_with_the_reason(tmp_path, peer, name, code, words):
    database(tmp_path / "other.db", memories=[memory("Maps.", "atlas")]).close()
    write(tmp_path, {"notes.txt": "Not a store.\n" * 20})
    wanted = Wanted(["harbor"], [])

    with pytest.raises(PrismError) as refusal:
        read_store(peer, find_store(peer, wanted, tmp_path / name), wanted)

    assert refusal.value.code == code
    assert words in refusal.value.message + refusal.value.hint


def test_the_command_finds_each_store_in_its_usual_place(server, tmp_path):
    home, checkout = tmp_path / "home", tmp_path / "harbor"
    created = server.prism("call", "prism_create", "--json", '{"name": "moved-in"}')
    checkout.mkdir()
    files = {
        "PRISM.md": f"---\npid: {json.loads(created.stdout)['pid']}\n---\n",
        ".gitignore": ".serena/\n",
        ".serena/memories/style/python.md": "Use four spaces.",
        ".serena/memories/memory_maintenance.md": "How Serena keeps memories.",
        ".beads/issues.jsonl": json_lines(issue("b-1", "Dredge")),
    }
    commit(checkout, files)
    projects = {"main": {"path": str(home / "main")}, "harbor": {"path": str(home / "notes")}}
    note = "---\ntitle: Berths\ntype: note\ntags:\n- quay\nmodified: 2026-02-03\n---\n- [fact] Six"
    graph = ".npm/_npx/1a/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl"
    stores = {
        ".basic-memory/config.json": json.dumps({"projects": projects}),
        "notes/Berths.md": note,
        "main/Diary.md": "Private.",
        graph: json_lines({"type": "entity", "name": "Harbor", "observations": ["Is deep"]}),
    }
    write(home, stores)
    database(home / ".local/share/mcp-memory/sqlite_vec.db", memories=[memory("Cranes")]).close()
    observations = [observation("Buoys"), observation("Maps", "atlas")]
    database(
        home / ".claude-mem/claude-mem.db", observations=observations, session_summaries=[]
    ).close()

    def ingest(*words):
        environment = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config")}
        return server.prism("ingest", "--from", *words, cwd=checkout, env=environment)

    previews = {peer: json.loads(ingest(peer, "--json").stdout) for peer in Peer}
    assert {peer: [each["title"] for each in p["items"]] for peer, p in previews.items()} == {
        "mcp-memory-service": ["Cranes"],
        "claude-mem": ["Buoys"],
        "basic-memory": ["Berths"],
        "beads": ["Dredge (b-1)"],
        "mcp-memory": ["Harbor"],
        "serena": ["python"],
    }
    assert previews[Peer.BASIC_MEMORY]["items"][0]["source_date_basis"] == "frontmatter"
    assert "Maps" in ingest("claude-mem", "--only", "atlas", "--yes").stdout
    assert "--follow does not go with" in ingest("beads", "--follow").stderr
