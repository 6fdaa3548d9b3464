"""Over MCP an answer fits a model and says how to go on. REST gives everything."""

import re

import pytest

from prism_host.protocol.tool_results import fits

PROSE = "The ferry leaves at dawn, and the gauge is read before it does. "


@pytest.fixture
def tool(api):
    client = api()

    def send(name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        message["params"] = {"name": name, "arguments": arguments}
        headers = {"Accept": "application/json, text/event-stream"}
        result = client.post("/mcp", message, "application/json", headers=headers).json()["result"]
        assert not result["isError"]
        assert len(result["content"][0]["text"].encode()) <= 36_000
        assert fits(result["structuredContent"])
        return result["structuredContent"]

    return send


def pages(tool, name, **arguments):
    """Follows each answer's advice, as a model would."""
    offset = 0
    while "continuation" in (answer := tool(name, offset=offset, **arguments)):
        assert answer["truncated"]
        yield answer
        offset += int(re.search(r"offset (\d+) higher", answer["continuation"])[1])
    assert offset, "Nothing was cut."
    yield answer


@pytest.mark.parametrize("text", [PROSE * 1200, "潮位計は夜明けに読む。" * 2000], ids=["en", "ja"])
def test_a_long_record_is_read_in_parts(tool, api, pid, text):
    written = tool("prism_record", action="create", pid=pid, kind="spec", text=text)
    assert written["truncated"]

    parts = pages(tool, "prism_record", action="get", id=written["id"])

    assert "".join(part["text"] for part in parts) == text
    assert api().get(f"/api/v1/records/{written['id']}/").json()["text"] == text


def test_a_long_list_is_paged_without_a_gap(tool, call, pid):
    notes = [{"text": f"{number} {PROSE * 8}"} for number in range(50)]
    ids = call("prism_remember_many", pid=pid, records=notes)["ids"]

    listed = pages(tool, "prism_record", action="list", pid=pid)

    assert [item["id"] for page in listed for item in page["items"]] == ids[::-1]
    assert len(call("prism_record", action="list", pid=pid)["items"]) == 50


def test_the_inbox_is_paged(tool, call):
    for number in range(12):
        call("prism_capture", text=f"Idea {number}", session_context=PROSE * 55)
    assert sum(len(page["items"]) for page in pages(tool, "prism_inbox")) == 12


def test_a_timeline_keeps_its_newest_states(tool, call, pid):
    props = {"key": "gauge", "notes": PROSE * 60, "port": 0}
    call("prism_entity", pid=pid, type_name="Component", initial_props=props)
    for port in range(1, 12):
        call("prism_fact", pid=pid, subject_uuid="gauge", predicate="port", value=port)

    history = list(pages(tool, "prism_history", pid=pid, entity_uuid="gauge"))

    ports = [state["props"]["port"] for page in history[::-1] for state in page["timeline"]]
    assert ports == list(range(12))
    assert history[0]["state"]["props"]["notes"] == props["notes"]


def test_what_cannot_be_paged_is_clipped(tool, call, pid):
    call("prism_entity", pid=pid, type_name="Component", initial_props={"key": "gauge"})
    for prop in "abcd":
        stated = tool(
            "prism_fact", pid=pid, subject_uuid="gauge", predicate=prop, value=PROSE * 240
        )

    assert stated["truncated"]
    assert stated["state"]["props"]["d"].endswith("…")
    assert tool("prism_history", pid=pid, entity_uuid="gauge")["truncated"]
