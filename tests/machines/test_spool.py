"""A machine whose server is away, in this process, against the real server behind a gateway."""

import json
import stat
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from prism_host.cli.commands.backup import mask_files
from prism_host.cli.commands.calling import call_verb
from prism_host.client import calls, http
from prism_host.client.connection import Connection
from prism_host.client.spool import Spool, Write, deliver
from prism_host.local.calls import WorkingFolder
from prism_host.local.home import ServerConfig
from prism_host.protocol.errors import PrismError
from prism_host.protocol.headers import Origin
from tests.support.git import commit, git


@pytest.fixture(autouse=True)
def no_background_sender(monkeypatch):
    """These tests choose the moment of delivery."""
    monkeypatch.setattr(calls, "summon", lambda _: None)


@pytest.fixture
def connection(logged_in, shared_pid, tmp_path):
    folder = tmp_path / "checkout"
    folder.mkdir()
    (folder / "PRISM.md").write_text(f"---\npid: {shared_pid}\n---\n")
    return Connection(logged_in, folder, "cursor")


@pytest.fixture
def spool(logged_in):
    return Spool(logged_in)


@pytest.fixture
def records(operator, shared_pid):
    def oldest_first():
        listed = operator("prism_record", action="list", pid=shared_pid)["items"]
        return sorted(listed, key=lambda record: record["id"])

    return oldest_first


def call(connection, verb, **arguments):
    return calls.call_or_spool(
        connection, WorkingFolder(connection.folder, confined=True), verb, arguments
    )


def test_writes_arrive_in_order_before_a_live_one_and_as_they_were_made(
    connection, gateway, spool, records, monkeypatch
):
    git(connection.folder, "init", "-q", "-b", "train")
    head = commit(connection.folder)
    gateway.state = "down"
    answers = [
        call(connection, "prism_remember", text="One", tags="a,b"),
        call(connection, "prism_decide", title="Two", decision="Two", alternatives=["x", "y"]),
        call(connection, "prism_todo", action="add", text="Three", priority="High"),
        call(connection, "prism_todo", action="update", number=1, status="In progress"),
        call(connection, "prism_todo", action="complete", number="TODO-1"),
        call(connection, "store_session_delta", text="Four"),
        call(connection, "prism_wrap", summary="Five", next_steps="Rest, then go on"),
    ]
    assert all(answer["spooled"] and "do not send" in answer["message"] for answer in answers)
    assert {stat.S_IMODE(path.stat().st_mode) for path in spool.waiting()} == {0o600}
    back_at = datetime.now(UTC)

    git(connection.folder, "switch", "-q", "-c", "office")
    monkeypatch.setenv("PRISM_MACHINE", "renamed")
    gateway.state = "awake"
    call(replace(connection, editor=None), "prism_remember", text="Six")

    *spooled, live = records()
    assert [each["text"].split()[0] for each in spooled] == ["One", "Two", "Three", "Four", "Five"]
    assert (spooled[2]["status"], live["text"], spool.waiting()) == ("done", "Six", [])
    for origin in (each["provenance"] for each in spooled):
        assert (origin["author"], origin["machine"]) == ("cursor@laptop", "laptop")
        assert (origin["branch"], origin["commit"]) == ("train", head)
        assert datetime.fromisoformat(origin["created_at"]) < back_at


def test_a_write_whose_answer_was_lost_is_not_repeated_by_another_token(
    connection, gateway, new_token, operator, shared_pid
):
    operator("prism_todo", action="add", pid=shared_pid, text="Ship it")
    gateway.state = "lossy"
    assert call(connection, "prism_todo", action="complete", number=1)["spooled"]
    operator("prism_todo", action="update", pid=shared_pid, number=1, status="blocked")

    gateway.state = "awake"
    other = replace(connection.config, token=new_token()["token"])
    assert deliver(Connection(other, connection.folder)) == 1

    (todo,) = operator("prism_todo", action="list", pid=shared_pid, status_filter="all")["items"]
    assert todo["status"] == "blocked"


def test_a_write_for_one_server_never_goes_to_another(connection, gateway, server, spool, records):
    gateway.state = "down"
    call(connection, "prism_remember", text="Only there")

    elsewhere = ServerConfig(connection.config.home, server.url, server.operator_token)
    call(Connection(elsewhere, connection.folder), "prism_status")

    assert (records(), len(spool.waiting())) == ([], 1)


@pytest.mark.parametrize("was_awake", [False, True])
def test_a_server_that_never_answers_holds_no_call(connection, gateway, monkeypatch, was_awake):
    if was_awake:
        call(connection, "prism_status")
    monkeypatch.setattr(http, "CONNECT_SECONDS", 0.2)
    monkeypatch.setattr(calls, "PATIENCE_SECONDS", 0.2)
    gateway.state = "asleep"

    assert call(connection, "prism_wrap", summary="Done")["spooled"]
    for verb, arguments in {"prism_todo": {"action": "list"}, "prism_start": {}}.items():
        with pytest.raises(PrismError, match="Cannot reach"):
            call(connection, verb, **arguments)


def test_bad_arguments_are_refused_at_once(connection, gateway, spool, tmp_path):
    gateway.state = "down"
    for verb, arguments, code in [
        ("prism_remember", {"text": "x", "tgas": []}, "unknown_argument"),
        ("prism_remember", {"text": " "}, "blank_text"),
        ("prism_remember", {"text": "x\0"}, "invalid_text"),
        ("prism_remember", {"text": "x" * 2**21}, "limit_exceeded"),
        ("prism_remember", {"text": "x", "occurred_at": "soon"}, "invalid_arguments"),
        ("prism_decide", {"title": "x"}, "invalid_arguments"),
        ("prism_todo", {"action": "finish"}, "invalid_arguments"),
        ("prism_todo", {"action": "add", "text": "x", "priority": "soon"}, "invalid_arguments"),
        ("prism_todo", {"action": "complete"}, "invalid_arguments"),
        ("prism_remember", {"text": "x", "occurred_at": "0001-01-01"}, "invalid_arguments"),
        ("prism_remember", {"text": "x", "title": "x" * 1001}, "invalid_arguments"),
        ("prism_capture", {"text": "x", "session_context": "x" * 5000}, "limit_exceeded"),
    ]:
        with pytest.raises(PrismError) as refused:
            call(connection, verb, **arguments)
        assert refused.value.code == code
    with pytest.raises(PrismError, match="No project is open"):
        call(replace(connection, folder=tmp_path), "prism_wrap", summary="Done")
    assert spool.waiting() == []


def test_a_refused_or_damaged_write_is_kept_and_told_once(connection, gateway, spool, records):
    gateway.state = "down"
    call(connection, "prism_todo", action="complete", number=99)
    call(connection, "prism_remember", text="Fine")
    (spool.folder / "0-damaged.json").write_text("[")
    gateway.state = "awake"
    deliver(connection)

    first, second = (call(connection, "prism_todo", action="list") for _ in range(2))

    assert [record["text"] for record in records()] == ["Fine"]
    assert len(first["warnings"]) == len(spool.refused()) == 2
    assert "TODO-99" in first["warnings"][1]
    assert "warnings" not in second


def test_writes_outlast_a_token_that_cannot_deliver_them(connection, gateway, spool, new_token):
    gateway.state = "down"
    call(connection, "prism_remember", text="Patient")
    gateway.state = "awake"

    for token in ("unknown", new_token("reader")["token"]):
        assert deliver(Connection(replace(connection.config, token=token), connection.folder)) == 0
    assert (deliver(connection), spool.refused()) == (1, [])


def test_a_clock_that_was_set_back_keeps_the_order(connection, gateway, spool):
    gateway.state = "down"
    call(connection, "prism_capture", text="First")
    spool.waiting()[0].rename(spool.folder / f"{9 * 10**18:020}-future.json")
    call(connection, "prism_capture", text="Second")

    assert "Second" in spool.waiting()[1].read_text()


def test_the_last_briefing_stands_in_marked_with_its_age(connection, gateway, home, tmp_path):
    call(connection, "prism_wrap", summary="The parser is half done.")
    fresh = call(connection, "prism_start", identity="Ada")
    (file,) = home.path.glob("briefings/*/*.json")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    earlier = (datetime.now(UTC) - timedelta(hours=3)).isoformat()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"cached_at": earlier}))
    gateway.state = "down"

    old = call(connection, "prism_start")
    by_name = call(
        replace(connection, folder=tmp_path), "prism_start", pid=fresh["name"], identity="Bo"
    )

    assert (old["last_wrap"], old["stale"], "stale" in fresh) == (fresh["last_wrap"], True, False)
    assert "3 hours old" in old["warnings"][0]
    assert (old["identity"], by_name["identity"], by_name["pid"]) == (None, "Bo", fresh["pid"])
    with pytest.raises(PrismError, match="Cannot reach"):
        call(connection, "prism_start", pid="another-project")


def test_a_forgetting_elsewhere_clears_the_last_briefing(connection, gateway, home, server):
    wrap = call(connection, "prism_wrap", summary="Off to Zanzibar.")
    call(connection, "prism_start")
    httpx.post(
        f"{server.url}/api/v1/verbs/prism_record",
        json={"action": "forget", "id": wrap["id"]},
        headers={"Authorization": f"Bearer {server.operator_token}"},
        trust_env=False,
        timeout=60,
    ).raise_for_status()

    call(connection, "prism_todo", action="list")
    assert list(home.path.glob("briefings/*/*")) == []

    call(connection, "prism_start")
    call(connection, "prism_todo", action="list")
    gateway.state = "down"
    assert call(connection, "prism_start")["last_wrap"] is None


@pytest.mark.parametrize("is_here", [False, True])
def test_a_forgetting_takes_the_refused_writes_that_hold_its_words(
    connection, gateway, home, spool, operator, is_here
):
    # The server is shared, and remembers what the other case forgot.
    words = (
        "Zanzibar's locker opens with a brass key." if is_here else "We move to Zanzibar in May."
    )
    gateway.state = "down"
    call(connection, "prism_decide", title="Keys", decision=f"Note: {words}", supersedes="ADR-9")
    call(connection, "prism_remember", text="Ferries leave at noon.", supersedes="NOTE-9")
    gateway.state = "awake"
    note = call(connection, "prism_remember", text=words)
    assert len(spool.refused()) == 2

    if is_here:
        call_verb("prism_record", action="forget", id=note["id"])
    else:
        operator("prism_record", action="forget", id=note["id"])
        assert "was deleted" in call(connection, "prism_todo", action="list")["warnings"][0]

    (kept,) = spool.refused()
    assert "Ferries" in kept.read_text()
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert [path for path in files if b"Zanzibar" in path.read_bytes()] == []


def test_a_server_clears_its_own_machines_refused_writes_at_once(server, operator, shared_pid):
    words = "The safe behind the Mombasa desk opens with the iron key."
    own = Spool(ServerConfig(server.home))
    write = Write("prism_remember", {"text": words}, Origin(), None, "")
    own.folder.mkdir(parents=True, exist_ok=True)
    (own.folder / "1-whole.refused").write_text(json.dumps(asdict(write)))
    (own.folder / "2-damaged.refused").write_text(json.dumps(asdict(write))[1:])
    note = operator("prism_remember", pid=shared_pid, text=words)

    operator("prism_record", action="forget", id=note["id"])

    assert (own.refused(), len(own.take_notices())) == ([], 2)


def test_secrets_are_masked_before_they_reach_the_spool(connection, gateway, spool, records):
    gateway.state = "down"
    answer = call(connection, "prism_remember", text="DB_PASSWORD=hunter2", thread="pwd=hunter2")

    assert "masked" in answer["warnings"][0]
    assert "hunter2" not in spool.waiting()[0].read_text()
    gateway.state = "awake"
    deliver(connection)
    assert [record["text"] for record in records()] == ["DB_PASSWORD=[masked password]"]


def test_what_an_earlier_version_spooled_can_be_masked(logged_in, spool):
    arguments = {"text": "pwd=hunter2", "session_context": {"password": "swordfish"}}
    path = spool.keep(Write("prism_capture", arguments, Origin(), None, logged_in.token_key))

    assert mask_files(logged_in.home, dry_run=True) == [str(path)]
    assert Write.read(path).arguments == arguments
    mask_files(logged_in.home, dry_run=False)
    assert Write.read(path).arguments == {
        "text": "pwd=[masked password]",
        "session_context": {"password": "[masked password]"},
    }
