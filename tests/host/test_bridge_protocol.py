"""The bridge's own side of MCP, on raw streams and with no Prism server."""

import json
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from prism_host.cli.bridge.session import Roots
from prism_host.protocol.catalogue import catalogue
from tests.support.live_server import PRISM, LiveServer

INITIALIZE = {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-03-26"}}
CALL = {"id": "call", "method": "tools/call", "params": {"name": "prism_status"}}


@pytest.fixture
def down(tmp_path):
    return LiveServer(tmp_path)


def lines(*messages):
    return "".join(f"{json.dumps({'jsonrpc': '2.0'} | message)}\n" for message in messages)


def answers(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_tools_are_listed_with_the_server_down_and_nothing_heavy_loaded(down):
    sent = lines(INITIALIZE, {"id": 1, "method": "tools/list"})

    done = down.prism("mcp", "--tools", "core", input=sent, env={"PYTHONPROFILEIMPORTTIME": "1"})

    greeting, listing = (answer["result"] for answer in answers(done))
    assert greeting["protocolVersion"] == "2025-03-26"
    assert greeting["instructions"] == catalogue()["instructions"]
    listed = {tool["name"] for tool in listing["tools"]}
    assert listed == {*catalogue()["toolsets"]["core"], "prism_call"}
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "prism_host.cli.bridge.session" in loaded
    assert not loaded & {"django", "onnxruntime", "mcp", "httpx", "pydantic", "typer"}
    assert not loaded & {"prism_host.local.home", "prism_host.local.git"}


def test_bad_messages_get_errors_and_the_session_goes_on(down):
    sent = "not json\n\n[]\n" + lines(
        {"id": 1, "method": "resources/list"},
        {"id": 2, "method": "tools/call", "params": [1]},
        {"method": "notifications/cancelled"},
        {"id": 3, "method": "ping"},
    )

    *errors, pong = answers(down.prism("mcp", input=sent))

    assert [error["error"]["code"] for error in errors] == [-32700, -32600, -32601, -32602]
    assert pong == {"jsonrpc": "2.0", "id": 3, "result": {}}


def test_a_batch_gets_one_list_of_answers_and_none_for_notifications(down):
    notice = {"method": "notifications/cancelled"}
    misspelt = CALL | {"params": {"name": "prism_statsu"}}
    batches = [[misspelt, notice, {"id": 1, "method": "ping"}, 7], [notice]]

    [[call, pong, refusal]] = answers(down.prism("mcp", input="\n".join(map(json.dumps, batches))))

    assert (call["id"], call["result"]["isError"]) == ("call", True)
    assert pong == {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert refusal["error"]["code"] == -32600


@pytest.mark.parametrize("spell", [str, Path.as_uri])
def test_a_root_is_a_uri_or_a_bare_path(tmp_path, spell):
    folder = tmp_path / "C# 100%25 café?"
    unusable = [
        7,
        {"uri": None},
        {"uri": "https://example.com/a"},
        {"uri": "/\0"},
        {"uri": "x://["},
    ]
    roots = Roots(awaited=True)

    roots.learn({"result": {"roots": [*unusable, {"uri": spell(folder)}]}})

    assert roots.working_folder().path == folder


def test_once_the_client_closes_its_folder_the_working_directory_no_longer_counts():
    opened = Roots(awaited=True)
    opened.learn({"result": {"roots": [{"uri": Path.cwd().as_uri()}]}})
    closed = Roots(awaited=True, earlier=opened)
    closed.learn({"result": {"roots": []}})

    assert (opened.working_folder().path, closed.working_folder().path) == (Path.cwd(), Path.home())


def test_what_a_library_or_a_child_prints_stays_off_standard_output():
    noisy = (
        "import os; from prism_host.cli.bridge.session import Channel; channel = Channel();"
        "print('warning'); os.system('echo download'); channel.send({'id': 1})"
    )

    done = subprocess.run([PRISM[0], "-c", noisy], input="", capture_output=True, text=True)

    assert answers(done) == [{"id": 1}]
    assert set(done.stderr.split()) == {"warning", "download"}


def test_a_stalled_call_blocks_nothing_and_ends_in_a_clear_error(down):
    with socket.create_server(("127.0.0.1", 0)) as stalled:
        url = f"http://127.0.0.1:{stalled.getsockname()[1]}"
        process = subprocess.Popen(
            [*PRISM, "mcp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=down.env | {"PRISM_URL": url, "PRISM_TOKEN": "any"},
            text=True,
            bufsize=1,
        )
        process.stdin.write(lines(CALL))
        connection, _ = stalled.accept()
        process.stdin.write(lines({"id": "ping", "method": "ping"}))

        assert json.loads(process.stdout.readline())["id"] == "ping"
        assert psutil.Process(process.pid).memory_info().rss < 80 * 2**20
    connection.close()

    result = json.loads(process.communicate()[0])["result"]
    assert result["isError"]
    assert result["structuredContent"]["error"]["code"] == "server_unreachable"
