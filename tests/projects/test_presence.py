from dataclasses import replace
from datetime import timedelta

import pytest

from prism_core.dispatch import call_verb
from prism_host.cli.bridge import relay
from prism_host.protocol.headers import Origin
from projects import presence
from projects.redis_client import redis
from tests.fixtures import AGENT, READER
from tests.support.live_server import eventually


def on(machine, identity=None):
    return replace(AGENT, origin=Origin(machine, identity=identity))


def test_identity_is_the_argument_then_the_bridges_and_else_asked_for(call, pid):
    assert call.by(on("desk", "Scout"))("prism_start", pid=pid, identity="Ada")["identity"] == "Ada"
    assert call.by(on("desk", "Scout"))("prism_start", pid=pid)["identity"] == "Scout"

    nameless = call("prism_start", pid=pid)

    assert (nameless["identity"], nameless["needs_identity"]) == (None, True)
    assert nameless["personas"] == ["Scout", "Ada"]


def test_a_restart_replaces_and_another_machine_warns(call, pid):
    call.by(on("desk", "Scout"))("prism_start", pid=pid)
    assert call.by(on("desk", "scout"))("prism_start", pid=pid)["warnings"] == []

    assert "desk" in call.by(on("laptop", "Scout"))("prism_start", pid=pid)["warnings"][0]

    (persona,) = call("prism_whois", pid=pid)["items"]
    online = call("prism_status", pid=pid)["online"]
    assert persona["machines"] == [each["machine"] for each in online] == ["desk", "laptop"]


def test_presence_expires_and_a_heartbeat_renews_it(call, pid, monkeypatch):
    call.by(on("desk", "Scout"))("prism_start", pid=pid)
    with monkeypatch.context() as later:
        later.setattr(presence, "EXPIRES_AFTER", timedelta(0))
        assert not call("prism_whois")["items"][0]["online"]

    call.by(on("desk"))("prism_heartbeat", pid=pid, identity="Scout")

    assert call("prism_whois")["items"][0]["online"]


def test_the_bridge_beats_for_its_latest_persona(monkeypatch):
    monkeypatch.setattr(relay, "HEARTBEAT_SECONDS", 0.01)
    heard = []

    class Listener:
        def call(self, verb, arguments):
            heard.append(arguments["identity"])

    beat = relay.Heartbeat()
    beat.keep_online(Listener(), "PID-AB123", "Ada")
    beat.keep_online(Listener(), "PID-AB123", "Scout")
    eventually(lambda: heard[-3:] == ["Scout"] * 3, seconds=10)
    beat.stop()


def test_a_reader_is_briefed_and_leaves_no_persona(call, pid):
    assert call.by(READER)("prism_start", pid=pid, identity="Ada")["pid"] == pid
    assert call("prism_whois")["items"] == []


@pytest.fixture
def redis_down(settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/none"
    redis.cache_clear()
    yield
    redis.cache_clear()


def test_without_redis_or_a_worker_projects_are_made_and_entered(transactional_db, redis_down):
    pid = call_verb(AGENT, "prism_create", {"name": "harbor", "wait": 0})["pid"]

    assert call_verb(AGENT, "prism_start", {"pid": pid, "identity": "Ada"})["identity"] == "Ada"
    assert call_verb(AGENT, "prism_status", {"pid": pid})["online"] == []
    checks = call_verb(AGENT, "prism_health", {})["items"]
    assert "Redis" in [check["name"] for check in checks if not check["ok"]]
