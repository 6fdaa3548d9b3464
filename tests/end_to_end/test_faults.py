"""A server of its own, whose embedding model is broken, and which the doctor has to start."""

import json

import pytest

from tests.projects.repositories import make_remote
from tests.support.bridge import bridge
from tests.support.cluster import copy_cluster
from tests.support.live_server import LiveServer

pytestmark = pytest.mark.xdist_group("broken_model")


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    model = tmp_path_factory.mktemp("model")
    (model / "tokenizer.json").write_text("Half a download")
    server = LiveServer(tmp_path_factory.mktemp("faults"), PRISM_EMBEDDING_MODEL=str(model))
    copy_cluster(server.home)
    try:
        assert failing(server) == ["Server"]
        assert failing(server, "--fix") == ["Model"]
        yield server
    finally:
        server.stop()


def failing(server, *options):
    checks = json.loads(server.prism("doctor", "--json", *options).stdout)["checks"]
    return [check["name"].partition(" (")[0] for check in checks if not check["ok"]]


def test_with_a_broken_embedder_a_write_is_kept_and_found_by_keyword(broken):
    with bridge(broken) as editor:
        kept = editor.call("prism_remember", scope="personal", text="The gauge is read at dawn.")
        recalled = editor.call("semantic_recall", query="gauge")

    assert [hit["id"] for hit in recalled["results"]] == [kept["id"]]
    assert "degraded" in recalled["warnings"][0]


def test_the_doctor_rewires_an_editor_and_rebuilds_a_lost_allowlist(broken, tmp_path):
    broken.prism("clone", make_remote(tmp_path / "harbor.git"))
    broken.prism("connect", "cursor", "--yes")
    config = broken.home.path.parent / "home" / ".cursor" / "mcp.json"
    allowlist = broken.home.path / "allowlist.json"
    wired, allowed = json.loads(config.read_text()), allowlist.read_text()

    moved = wired["mcpServers"]["prism"] | {"command": str(tmp_path / "gone" / "prism")}
    config.write_text(json.dumps({"mcpServers": {"prism": moved}}))
    allowlist.unlink()
    assert failing(broken) == ["Model", "cursor", "harbor"]

    assert failing(broken, "--fix") == ["Model"]
    assert (json.loads(config.read_text()), allowlist.read_text()) == (wired, allowed)
