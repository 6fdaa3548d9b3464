import io
import stat
import sys

import pytest

from prism_host.cli.commands import run
from prism_host.client import http
from prism_host.client.connection import Connection
from prism_host.client.http import Access
from prism_host.launcher import start_detached
from prism_host.local.home import ServerConfig
from prism_host.protocol.errors import PrismError


class Terminal(io.BytesIO):
    def isatty(self):
        return True


@pytest.fixture
def prism(home, monkeypatch, capsys):
    """The command, in this process: its exit status and all that it printed."""

    def command(*words, stdin=b"", tty=False):
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper((Terminal if tty else io.BytesIO)(stdin))
        )
        with pytest.raises(SystemExit) as ended:
            run(list(words))
        return ended.value.code, "".join(capsys.readouterr())

    return command


@pytest.mark.parametrize("source", ["option", "environment", "input", "powershell", "prompt"])
def test_a_token_is_taken_from_anywhere_and_stored_privately(
    prism, home, server, new_token, monkeypatch, source
):
    made = new_token()
    token = made["token"]
    if source == "environment":
        monkeypatch.setenv("PRISM_TOKEN", token)
    if source == "prompt":
        monkeypatch.setattr("getpass.getpass", lambda _: token)
    typed = {"input": f"{token}\n", "powershell": f"\ufeff{token}\r\n"}.get(source, "")
    option = ["--token", token] if source == "option" else []

    status, said = prism(
        "login", f"{server.url.upper()}/", *option, stdin=typed.encode(), tty=source == "prompt"
    )

    assert (status, made["name"] in said, token in said) == (0, True, False)
    assert ServerConfig.from_login(home) == ServerConfig(home, server.url, token)
    assert stat.S_IMODE(home.login_file.stat().st_mode) == 0o600


def test_a_failed_login_leaves_the_last_one_in_place(prism, logged_in, server, gateway):
    gateway.state = "down"
    attempts = {
        "does not know that token": (server.url, "--token", "wrong"),
        "No token was given": (server.url,),
        "Cannot reach": (gateway.url, "--token", server.operator_token),
        "not a server's address": ("localhost:1", "--token", "any"),
        "holds a name or a password": ("http://me:hunter2@localhost", "--token", "any"),
    }
    for expected, words in attempts.items():
        status, said = prism("login", *words)
        assert (status, expected in said) == (1, True), said
    assert ServerConfig.from_login(logged_in.home) == logged_in


def test_the_environment_overrides_a_login_whose_token_goes_nowhere_else(
    logged_in, server, monkeypatch
):
    home = logged_in.home
    monkeypatch.setenv("PRISM_URL", f"{logged_in.url}/")
    assert Access.from_environment(home).token == logged_in.token

    monkeypatch.setenv("PRISM_URL", server.url)
    with pytest.raises(PrismError, match="There is no token"):
        Access.from_environment(home)

    monkeypatch.setenv("PRISM_TOKEN", "other")
    assert ServerConfig.from_environment(home) == ServerConfig(home, server.url, "other")
    monkeypatch.delenv("PRISM_URL")
    assert ServerConfig.from_environment(home) == ServerConfig(home, logged_in.url, "other")


def test_a_logged_in_machine_starts_no_server(prism, logged_in, gateway):
    gateway.state = "down"
    home = logged_in.home

    with pytest.raises(PrismError, match="Cannot reach"):
        Connection(logged_in, home.path, "cursor", starts_server=True).call("prism_status", {})
    with pytest.raises(PrismError, match="prism logout"):
        start_detached(home)

    assert prism("up", "--detach")[0] == prism("doctor", "--fix")[0] == 1
    assert list(home.path.iterdir()) == [home.login_file]


@pytest.mark.parametrize(
    "words", ["status", "clone harbor", "init .", "start", "add service api", "migrate status"]
)
def test_no_command_waits_long_for_a_sleeping_server(
    prism, logged_in, gateway, monkeypatch, tmp_path, words
):
    (tmp_path / "prism.config.json").write_text("{}")
    (tmp_path / "PRISM.md").write_text("---\npid: PID-AB123\n---\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(http, "CONNECT_SECONDS", 0.1)
    gateway.state = "asleep"

    assert "Cannot reach" in prism(*words.split())[1]


def test_a_login_tells_of_writes_that_stay_behind(prism, server):
    assert "spool" in prism("capture", "Buy rope")[1]

    said = prism("login", server.url, "--token", server.operator_token)[1]

    assert "1 spooled for this machine's own server" in said


def test_a_project_on_another_machine_is_not_called_broken(prism, logged_in, shared_pid):
    assert prism("status", "--pid", shared_pid)[1].strip().endswith("no folder on this machine")


def test_an_editor_is_an_agent_and_only_an_operators_token_lets_it_sign(logged_in, new_token):
    def who(token):
        config = ServerConfig(logged_in.home, logged_in.url, token)
        answer = Connection(config, config.home.path, "Claude Code").call("prism_whoami", {})
        return answer["name"], answer["role"]

    agent = new_token()
    assert who(logged_in.token) == ("claude-code@laptop", "agent")
    assert who(agent["token"]) == (agent["name"], "agent")


def test_a_revoked_token_says_how_to_log_in_again(prism, server, new_token, operator):
    made = new_token()
    prism("login", server.url, "--token", made["token"])
    operator("prism_token", action="revoke", name=made["name"])

    status, said = prism("remember", "--personal", "Hello")

    assert (status, "was revoked" in said, f"prism login {server.url}" in said) == (1, True, True)


@pytest.mark.parametrize("content", [b"", b"[]", b'{"url": 1, "token": "x"}', b"\xff"])
def test_a_damaged_login_is_named_and_logout_clears_it(prism, home, content):
    home.login_file.write_bytes(content)

    assert "cannot be read" in prism("status")[1]
    assert prism("logout")[0] == 0
    assert ServerConfig.from_environment(home) == ServerConfig(home)
