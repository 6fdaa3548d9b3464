"""What each hook gives and stores with each kind of token, by the table in `doors.py`."""

import time
import uuid
from contextlib import suppress

import psycopg
import pytest

from prism_host.cli.hooks import respond
from prism_host.cli.hooks.events import HOOKS, Event, Reply
from prism_host.client.connection import Connection
from prism_host.client.conversations import capture
from prism_host.local.home import Home, ServerConfig
from prism_host.local.locate import pid_of
from prism_host.local.transcripts.files import Transcript
from prism_host.protocol.errors import PrismError
from tests.conversations.editors import Exchange, claude_code
from tests.hooks.conftest import harbor, rest  # noqa: F401
from tests.site.doors import HOOKS_MAY, TURN
from tests.support.live_server import eventually

WARNING = "Never raise MAX_RETRIES in src/net.py, since the Zanzibar gateway bans more."
# What a conversation left on the server: notes of what it was given, turns, and a checkpoint.
_TRACES = """
    SELECT FROM memory_hookoutput WHERE conversation = %(session)s
    UNION ALL SELECT FROM memory_record WHERE strpos(text, %(session)s) > 0
    UNION ALL SELECT FROM projects_checkpoint WHERE strpos(commits::text, %(session)s) > 0
"""


@pytest.fixture
def tokens(rest):  # noqa: F811
    """The mightiest first, so that the others meet whatever it left on this machine."""
    name = f"hooks-{uuid.uuid4().hex[:8]}"

    def token(who, role, **tie):
        return rest("prism_token", action="create", name=f"{name}-{who}", role=role, **tie)["token"]

    return {role: token(role, role) for role in ("operator", "agent", "reader")} | {
        "outsider": token("outsider", "operator", pid=rest("prism_create", name=name)["pid"]),
        "anonymous": "never-given",
    }


def run(hook, folder, session):
    """What it gives. As in `prism hook`, an error only ends its work."""
    told = {"session_id": session, "cwd": str(folder), "prompt": WARNING}
    told["tool_input"] = {"file_path": str(folder / "src/net.py")}
    reply = Reply(time.monotonic() + 120)
    with suppress(PrismError):
        respond(Event(hook, "claude-code", told), reply)
    text, record_ids = reply.compose()
    with suppress(PrismError):
        if text:
            reply.report(text, record_ids)
    if hook == "stop":
        # What the hook leaves to another process.
        exchange = Exchange(f"What is {session}?", "A conversation.")
        path = claude_code(folder, session, [exchange])
        connection = Connection(ServerConfig.from_environment(Home.from_environment()), folder)
        capture(connection, pid_of(folder), Transcript("claude-code", path, folder), "")
    return text


def test_every_hook_has_an_expectation():
    assert tuple(HOOKS_MAY) == HOOKS


def test_each_token_gets_what_the_table_says(server, harbor, rest, tokens, monkeypatch):  # noqa: F811
    def has_left_traces(session):
        with psycopg.connect(server.home.database_url) as database:
            return database.execute(_TRACES, {"session": session}).rowcount > 0

    harbor.call("prism_record", action="pin", id=harbor.remember(WARNING)["id"])
    plan = harbor.call("prism_conversations", action="preview", turns=[TURN])["plan_id"]
    rest("prism_import", action="apply", plan_id=plan)
    monkeypatch.setenv("PRISM_URL", server.url)
    sessions, given = {}, {hook: set() for hook in HOOKS}
    for who, token in tokens.items():
        monkeypatch.setenv("PRISM_TOKEN", token)
        for hook in HOOKS:
            session = sessions[hook, who] = uuid.uuid4().hex
            if hook == "stop":
                harbor.commit(message=session)
            if "Zanzibar" in run(hook, harbor.top, session):
                given[hook].add(who)

    assert given == {hook: readers for hook, (readers, _) in HOOKS_MAY.items()}
    storing = {(hook, who) for hook, (_, writers) in HOOKS_MAY.items() for who in writers}
    # A hook does not wait for the answer to its report.
    eventually(lambda: all(has_left_traces(sessions[each]) for each in storing))
    assert {each for each, session in sessions.items() if has_left_traces(session)} == storing
