import json
from dataclasses import replace
from pathlib import Path

from prism_host.client.connection import Connection
from prism_host.client.consent import Consent
from prism_host.client.conversations import capture
from prism_host.client.spool import Spool, deliver
from prism_host.local.home import Home, ServerConfig
from prism_host.local.transcripts.files import Transcript
from prism_host.protocol.errors import UnavailableError
from tests.conversations.editors import QUEUE, RETRIES, Exchange, claude_code, write_lines
from tests.hooks.conftest import harbor, rest  # noqa: F401
from tests.support.live_server import eventually


def test_each_exchange_is_kept_once_between_a_yes_and_a_stop(server, harbor, monkeypatch):  # noqa: F811
    def texts():
        listed = harbor.call("prism_record", action="list", kind="conversation")["items"]
        return [each["text"] for each in sorted(listed, key=lambda each: each["number"])]

    def prism(*words):
        done = server.prism(*words, cwd=harbor.top)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def stop_here(last_answer=""):
        capture(connection, harbor.pid, Transcript("claude-code", path, harbor.top), last_answer)

    connection = Connection(ServerConfig.from_environment(Home.from_environment()), harbor.top)
    path = claude_code(harbor.top, "one", [RETRIES])
    stop_here()
    assert texts() == []
    assert "2 new turns" in prism("ingest", "--conversations", "--yes")

    # The transcript does not hold the answer yet.
    answer = "`parse_headers` in src/net.py drops blank lines."
    asked = Exchange("What happens to blank header lines?", answer, day="2026-05-01")
    claude_code(harbor.top, "one", [RETRIES, replace(asked, answer="")])
    told = {"cwd": str(harbor.top), "transcript_path": str(path), "last_assistant_message": answer}
    assert server.patient_hook("stop", told | {"session_id": "one"}).stdout == ""
    eventually(lambda: answer in texts())
    harbor.commit({"src/net.py": "MAX_RETRIES = 5\n"})
    hit = json.loads(prism("recall", "parse_headers", "--json"))["results"][0]
    assert (hit["text"], hit["doubts"][0]["reason"]) == (answer, "code")

    # The server is away.
    def away(*_):
        raise UnavailableError("server_unreachable", "Away.", "Wait.")

    secret = replace(QUEUE, prompt="Move the queue to postgres://app:s3cr3tpw9@db/app")
    claude_code(harbor.top, "one", [RETRIES, asked, secret])
    with monkeypatch.context() as patched:
        patched.setattr(Connection, "call", away)
        patched.setattr("prism_host.client.calls.summon", lambda _: None)
        stop_here(QUEUE.answer)
    spooled = "".join(map(Path.read_text, Spool(connection.config).waiting()))
    assert "Move the queue" in spooled
    assert "s3cr3tpw9" not in spooled
    deliver(connection)
    assert (len(texts()), texts().count(answer), texts()[-1]) == (6, 1, QUEUE.answer)

    prism("conversations", "stop")
    stop_here("Something that nobody agreed to keep.")
    assert len(texts()) == 6
    assert not Consent(connection.config, harbor.pid).is_given


def test_connect_only_offers_and_the_doctor_reports_a_strange_format(server, harbor):  # noqa: F811
    claude_code(harbor.top, "one", [RETRIES])
    strange = write_lines(claude_code(harbor.top, "two", []), [{"who": "me"}, {"who": "it"}])

    said = server.prism("connect", "cursor", "--scope", "project", "--yes", cwd=harbor.top).stdout
    assert "1 past conversation " in said
    assert "prism ingest --conversations" in said
    assert not harbor.call("prism_conversations", action="status")["following"]
    assert f"{strange}: its format" in server.prism("doctor", cwd=harbor.top).stdout
