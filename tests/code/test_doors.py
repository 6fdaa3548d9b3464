"""Anchors and doubts as an agent and a person meet them: the bridge, the command and REST."""

import json
import uuid

import pytest

from prism_host.client.http import Access, Client
from tests.support.bridge import bridge

RETRIES = "MAX_RETRIES is 5, since the payment gateway bans more."


@pytest.fixture
def rest(server):
    with Client(Access(server.url, server.operator_token), folder=server.project_root) as client:
        yield lambda verb, **arguments: client.call(verb, arguments)


@pytest.fixture
def harbor(repo, rest):
    """The repository, as the checkout of a new project on the shared server."""
    repo.pid = rest("prism_create", name=f"app-{uuid.uuid4().hex[:8]}")["pid"]
    repo.commit({"PRISM.md": f"---\npid: {repo.pid}\n---\n"})
    return repo


def first_hit(call, query="payment gateway retries", **options):
    return call("semantic_recall", query=query, **options)["results"][0]


def messages(record):
    return [doubt["message"] for doubt in record.get("doubts", [])]


def test_an_agent_is_warned_and_settles_the_doubt_with_one_call(server, harbor, rest):
    with bridge(server, cwd=harbor.top) as editor:
        kept = editor.call("prism_remember", text=RETRIES)
        assert not {"doubts", "claims"} & first_hit(editor.call).keys()

        harbor.edit("src/net.py", "MAX_RETRIES = 5", "MAX_RETRIES = 8")
        commit = harbor.commit()
        hit = first_hit(editor.call)
        assert (hit["label"], hit["temporal"]) == ("NOTE-1 [doubted]", "current")
        assert not {"claims", "checked", "provenance"} & hit.keys()
        [doubt] = hit["doubts"]
        assert doubt["reason"] == "code"
        assert doubt["message"].startswith(f"MAX_RETRIES is now 8 (src/net.py, {commit}, ")

        # A caller without the checkout sees the last known state, and where it was found.
        known = first_hit(rest, pid=harbor.pid)
        assert known["doubts"] == [doubt]
        assert known["checked"]["commit"].startswith(commit)
        assert "claims" not in known

        editor.call("prism_record", action="revise", id=kept["id"], text="MAX_RETRIES is 8 now.")
        assert not messages(first_hit(editor.call, "MAX_RETRIES"))
        harbor.edit("src/net.py", "MAX_RETRIES = 8", "MAX_RETRIES = 3")
        assert messages(first_hit(editor.call, "MAX_RETRIES")) == [
            "MAX_RETRIES is now 3 (src/net.py, not committed yet)."
        ]
        editor.call("prism_record", action="confirm", id="NOTE-1")
        assert not messages(first_hit(editor.call, "MAX_RETRIES"))
        assert not messages(first_hit(rest, "MAX_RETRIES", pid=harbor.pid))


def test_the_briefing_marks_a_decision_and_offers_a_todo_as_done(server, harbor):
    with bridge(server, cwd=harbor.top) as editor:
        editor.call("prism_decide", title="Eviction", decision="Evict in src/store/cache.py.")
        editor.call("prism_decide", title="Headers", decision="All go through parse_headers().")
        editor.call("prism_todo", action="add", text="Close idle sockets")
        harbor.commit({"src/store/cache.py": None}, "Tidy up\n\nFixes TODO-1")
        briefing = editor.call("prism_start")
        [todo] = editor.call("prism_todo", action="list")["items"]

        harbor.git("revert", "--no-edit", "HEAD")
        afterwards = editor.call("prism_start")

    doubted = [each for each in briefing["decisions"] if "doubts" in each]
    assert [each["label"] for each in doubted] == ["ADR-1 [doubted]"]
    assert "ADR-1 [doubted]" in [each["label"] for each in briefing["doubted"]]
    assert messages(doubted[0])[0].startswith("src/store/cache.py was removed (")
    assert briefing["todos"][0]["doubts"][0]["probably_done"]
    assert (todo["status"], todo["doubts"][0]["probably_done"]) == ("open", True)
    assert any("prism verify" in each for each in briefing["rules_reminders"])
    assert not any("doubts" in each for each in afterwards["decisions"] + afterwards["todos"])


def test_the_command_anchors_verifies_and_confirms(server, harbor, rest):
    def prism(*words):
        return server.prism(*words, cwd=harbor.top / "src")

    assert prism("remember", RETRIES).returncode == 0
    over_http = rest("prism_remember", pid=harbor.pid, text="evict_oldest() keeps memory flat.")
    assert prism("verify", "--strict").returncode == 0

    harbor.edit("src/net.py", "MAX_RETRIES = 5", "MAX_RETRIES = 8")
    harbor.commit({"src/store/cache.py": None})
    shown = prism("recall", "payment gateway retries").stdout
    assert "NOTE-1 [doubted]" in shown
    assert "MAX_RETRIES is now 8" in shown
    lenient, strict = prism("verify", "--json"), prism("verify", "--strict")
    assert (lenient.returncode, strict.returncode) == (0, 1)
    found = json.loads(lenient.stdout)
    assert (found["total"], found["items"][0]["id"]) == (2, over_http["id"])

    assert prism("verify", "--strict", "--confirm", "NOTE-1", "--confirm", "NOTE-2").returncode == 0


def test_a_branchs_note_is_doubted_elsewhere_until_it_is_squashed_in(server, harbor):
    with bridge(server, cwd=harbor.top) as editor:
        harbor.git("switch", "-qc", "backoff")
        harbor.commit({"src/backoff.py": "def next_delay(attempt):\n    return 2**attempt\n"})
        editor.call("prism_remember", text="Retries to the payment gateway wait ever longer.")
        assert not messages(first_hit(editor.call))

        harbor.git("switch", "-q", "main")
        assert [doubt["reason"] for doubt in first_hit(editor.call)["doubts"]] == ["branch"]

        harbor.git("merge", "-q", "--squash", "backoff")
        harbor.commit(message="Wait between attempts")
        harbor.git("branch", "-qD", "backoff")
        assert not messages(first_hit(editor.call))


def test_a_readers_token_sees_its_own_checkouts_doubts_and_stores_none(server, harbor, rest):
    rest("prism_remember", pid=harbor.pid, text=RETRIES)
    harbor.edit("src/net.py", "MAX_RETRIES = 5", "MAX_RETRIES = 8")
    token = rest("prism_token", action="create", name=f"reads-{harbor.pid}", role="reader")
    as_reader = {"PRISM_URL": server.url, "PRISM_TOKEN": token["token"]}

    found = server.prism("recall", "--json", "gateway", cwd=harbor.top, env=as_reader)

    assert messages(json.loads(found.stdout)["results"][0])
    assert not messages(first_hit(rest, pid=harbor.pid))
