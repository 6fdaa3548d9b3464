import json
import stat
from pathlib import Path

import pytest
from mcp.types import ListRootsResult, Root

from tests.support.bridge import bridge
from tests.support.git import commit, git
from tests.support.live_server import LiveServer, free_port


def test_it_remembers_and_recalls_in_the_folders_project_with_provenance(server, checkout):
    git(checkout.folder, "init", "-q", "-b", "main")
    laptop = {"PRISM_MACHINE": "laptop"}
    with bridge(server, cwd=checkout.folder, env=laptop, name="Claude Code") as editor:
        editor.call("prism_remember", text="Lunch is at noon.")
        head = commit(checkout.folder)
        kept = editor.call("prism_remember", text="Invoices are retried three times.")
        asked = {"query": "how often is billing attempted", "detail": "full"}
        hit = editor.call("semantic_recall", **asked)["results"][0]

    assert (hit["id"], hit["pid"]) == (kept["id"], checkout.pid)
    origin = hit["provenance"]
    assert (origin["author"], origin["machine"]) == ("claude-code@laptop", "laptop")
    assert (origin["branch"], origin["commit"]) == ("main", head)


def test_arguments_are_understood_however_a_client_spells_them(server, checkout):
    with bridge(server, cwd=checkout.folder) as editor:
        kept = editor.call("prism_remember", text='{"a": 1}', tags="x,y", title="null", pid="")
        unset = {"as_of": None, "pid": "null"}
        found = editor.call("semantic_recall", query="a", tags='["x"]', detail="full", **unset)
        misspelt = editor.error("prism_remember", text="Hello", tgas=["x"])
        unknown = editor.error("prism_remembr", text="Hello")

    [hit] = found["results"]
    assert (hit["id"], hit["text"], hit["tags"]) == (kept["id"], '{"a": 1}', ["x", "y"])
    assert hit["title"] != "null"
    assert "'tgas'" in misspelt["message"]
    assert "Did you mean 'tags'?" in misspelt["hint"]
    assert "Did you mean 'prism_remember'?" in unknown["hint"]


def test_parallel_calls_each_get_their_own_answer_and_twenty_long_hits_fit(server, checkout):
    with bridge(server, cwd=checkout.folder) as editor:
        texts = [f"Cache rule {number}. " + "Entries expire. " * 150 for number in range(20)]
        calls = [editor.begin("prism_remember", text=text) for text in texts]
        assert len({call.result().structuredContent["id"] for call in calls}) == 20
        result = editor.begin("semantic_recall", query="cache expiry", limit=20).result()

    assert json.loads(result.content[0].text) == result.structuredContent
    assert len(result.content[0].text) < 40_000
    assert all(hit["truncated"] for hit in result.structuredContent["results"])


def test_an_editor_started_elsewhere_works_in_the_folder_that_it_has_open(server, checkout):
    async def roots(_):
        return ListRootsResult(roots=[Root(uri=checkout.folder.as_uri())])

    with bridge(server, list_roots_callback=roots) as editor:
        assert editor.call("prism_remember", text="Hello")["namespace"] == f"project:{checkout.pid}"


def test_writes_follow_the_editor_to_another_folder(server, checkout):
    named = json.dumps({"name": f"{checkout.folder.name}-other"})
    other = json.loads(server.prism("call", "prism_create", "--json", named).stdout)
    folders = [checkout.folder]

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in folders])

    with bridge(server, cwd=checkout.folder, list_roots_callback=roots) as editor:
        first = editor.call("prism_remember", text="Hello")
        folders[0] = Path(other["project_dir"])
        editor.portal.call(editor.session.send_roots_list_changed)
        second = editor.call("prism_remember", text="Hello")

    assert first["namespace"] == f"project:{checkout.pid}"
    assert second["namespace"] == f"project:{other['pid']}"


def test_what_gemini_adds_to_a_call_and_to_the_environment_does_no_harm(server, checkout):
    with bridge(server, cwd=checkout.folder, env={"PRISM_TOKEN": "${PRISM_TOKEN}"}) as editor:
        assert editor.call("prism_start", wait_for_previous=True)["pid"] == checkout.pid
        assert editor.call("prism_remember", text="Hello", wait_for_previous=False)["id"]


def test_it_acts_as_an_agent_even_with_an_operators_token(server, checkout):
    access = {"PRISM_URL": server.url, "PRISM_TOKEN": server.operator_token}
    with bridge(server, cwd=checkout.folder, env=access) as editor:
        kept = editor.call("prism_remember", text="Hello")

        assert editor.error("prism_record", action="forget", id=kept["id"])["code"] == "forbidden"


def test_an_unknown_token_is_replaced_and_a_revoked_one_is_not(server):
    file = server.home.path / "agent-tokens" / "guest@laptop"
    with bridge(server, env={"PRISM_MACHINE": "laptop"}, name="guest") as editor:
        editor.call("prism_status")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        file.write_text("prism_from_another_database")
        editor.call("prism_status")

        server.prism("token", "revoke", "guest@laptop")
        refusal = editor.error("prism_status")

        assert refusal["code"] == "token_revoked"
        assert str(file) in refusal["hint"]


@pytest.mark.slow
def test_it_starts_the_server_and_follows_it_through_a_restart_that_empties_the_spool(tmp_path):
    own = LiveServer(tmp_path)
    try:
        with bridge(own) as editor:
            assert editor.tools()
            assert own.url is None
            kept = editor.call("prism_remember", text="I like tabs.", scope="personal")

            own.stop()
            assert "spool" in own.prism("capture", "Written on the train").stdout
            own.port = free_port()
            own.start()

            assert not list(own.home.path.glob("spool/*/*.json"))
            assert editor.call("prism_inbox")["items"][0]["text"] == "Written on the train"
            assert editor.call("semantic_recall", query="tabs")["results"][0]["id"] == kept["id"]
    finally:
        own.stop()


def test_with_the_core_tools_an_agent_finds_and_calls_any_other(server, checkout):
    with bridge(server, "--tools", "core", cwd=checkout.folder) as editor:
        others = {each["verb"] for each in editor.call("prism_call")["items"]}
        described = editor.call("prism_call", verb="prism_triage", describe=True)
        status = editor.call("prism_call", verb="prism_status")
        inbox = editor.call("prism_call", verb="prism_inbox", arguments='{"limit": 1}')
        refused = editor.error("prism_call", verb="prism_token")

    assert "prism_ingest" in others
    assert not {"prism_record", "query_rag"} & others
    assert "inbox_id" in described["inputSchema"]["properties"]
    assert status["pid"] == checkout.pid
    assert len(inbox["items"]) <= 1
    assert refused["code"] == "unknown_verb"
