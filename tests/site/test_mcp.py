import json
from pathlib import Path

import pytest

from memory.services import rows
from prism_site.reference import generated_files


@pytest.fixture
def post(api):
    headers = {"Accept": "application/json, text/event-stream"}
    client = api()
    return lambda body, path="/mcp": client.post(path, body, "application/json", headers=headers)


@pytest.fixture
def rpc(post):
    def send(method, path="/mcp", **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return post(message, path).json()["result"]

    return send


def schemas_in(schema):
    yield schema
    for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_in(part)


def test_schemas_hold_nothing_that_a_client_refuses(rpc):
    for tool in rpc("tools/list", "/mcp?tools=kit")["tools"]:
        assert tool["inputSchema"]["type"] == "object"
        for schema in schemas_in(tool["inputSchema"]):
            assert not {"$ref", "$defs", "anyOf", "oneOf", "const"} & set(schema)
            # Claude Code sends what has no type as a string, and Gemini refuses a list of types.
            assert isinstance(schema["type"], str)
        assert "outputSchema" not in tool
        assert 20 < len(tool["description"]) < 2048


@pytest.mark.parametrize(("toolset", "budget"), [("core", 10_000), ("kit", 24_000)])
def test_the_tool_list_fits_its_budget(rpc, toolset, budget):
    tools = rpc("tools/list", f"/mcp?tools={toolset}")["tools"]

    assert len(tools) < 40
    assert len(json.dumps(tools)) < budget
    assert "prism_remember_many" not in [tool["name"] for tool in tools]


def test_the_instructions_fit_what_clients_keep(rpc):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    answer = rpc("initialize", clientInfo={"name": "test", "version": "1"}, **hello)
    assert 0 < len(answer["instructions"].encode()) < 2048


def test_arguments_reach_the_verb_untouched(rpc, pid):
    arguments = {"action": "add", "pid": pid, "text": '{"a":  1}', "wait_for_previous": True}
    result = rpc("tools/call", name="prism_todo", arguments=arguments)

    assert result["structuredContent"]["text"] == '{"a":  1}'
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [({"txet": "Hi"}, "unknown_argument"), ({"text": "\ud800"}, "invalid_text")],
)
def test_an_error_is_the_same_object_as_over_rest(rpc, arguments, code):
    result = rpc("tools/call", name="prism_remember", arguments=arguments)
    assert (result["isError"], result["structuredContent"]["error"]["code"]) == (True, code)


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"value": "3.10"}, "3.10"),
        ({"value": 8080}, 8080),
        ({"value": "8080", "as_json": True}, 8080),
        ({"value": "false", "as_json": "true"}, False),
        ({"value": '["a", {"b": 1}]', "as_json": True}, ["a", {"b": 1}]),
        ({"value": '"null"', "as_json": True}, "null"),
        ({"value": "null"}, None),
        ({"value": None}, None),
    ],
)
def test_a_fact_takes_any_value_from_a_client_that_sends_only_strings(rpc, call, pid, sent, stored):
    call("prism_entity", pid=pid, type_name="Component", initial_props={"key": "api", "v": "old"})
    arguments = {"pid": pid, "subject_uuid": "api", "predicate": "v"} | sent

    state = rpc("tools/call", name="prism_fact", arguments=arguments)["structuredContent"]["state"]

    assert repr(state["props"].get("v")) == repr(stored)


@pytest.mark.parametrize("value", ["3.1.0", "NaN", '"\\u0000"', "[" * 5000])
def test_a_value_that_is_not_storable_json_is_refused(call, pid, value):
    fact = {"subject_uuid": "api", "predicate": "v", "value": value, "as_json": True}
    call("prism_entity", pid=pid, type_name="Component", initial_props={"key": "api"})

    assert call.refused("prism_fact", pid=pid, **fact).status in (400, 413)


def test_a_batch_gets_one_list_of_answers_and_none_for_notifications(post, pid):
    def remember(text):
        params = {"name": "prism_todo", "arguments": {"action": "add", "pid": pid, "text": text}}
        return {"jsonrpc": "2.0", "id": text, "method": "tools/call", "params": params}

    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}

    *results, refusal = post([remember("One"), notice, remember("Two"), 7]).json()

    texts = {each["id"]: each["result"]["structuredContent"]["text"] for each in results}
    assert texts == {"One": "One", "Two": "Two"}
    assert refusal["error"]["code"] < 0
    assert post([notice]).status_code == 202
    assert post([notice] * 101).status_code == 413


def test_an_unexpected_exception_keeps_its_text_to_itself(rpc, pid, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("a private path")

    monkeypatch.setattr(rows, "prepare", fail)
    result = rpc("tools/call", name="prism_remember", arguments={"pid": pid, "text": "Hi"})

    assert result["structuredContent"]["error"]["code"] == "internal_error"
    assert "private" not in json.dumps(result)


@pytest.mark.parametrize("method", ["get", "delete"])
def test_only_post_is_served(api, method):
    response = getattr(api(), method)("/mcp", headers={"Accept": "text/event-stream"})
    assert response.status_code == 405


def test_generated_files_are_current():
    root = Path(__file__).parents[2]
    for path, content in generated_files().items():
        assert (root / path).read_text(encoding="utf-8") == content, "Run `make reference`."
