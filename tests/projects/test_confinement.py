import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from prism_core.caller import Role
from prism_host.local.home import Home
from projects.models import Project
from tests.fixtures import AGENT, OPERATOR, READER
from tests.projects.conftest import Host
from tests.projects.repositories import WHOLE, make_repository
from tests.support.git import git


@pytest.fixture
def outside(tmp_path):
    return make_repository(tmp_path / "outside", {})


@pytest.mark.parametrize("door", ["agent", "call"])
@pytest.mark.parametrize(
    "arguments",
    [
        {"name": "../x"},
        {"name": "a\\b"},
        {"name": ".."},
        {"name": "--upload-pack=x"},
        {"name": "link"},
        {"project_dir": "../x"},
        {"project_dir": "{root}/link/sub"},
        {"project_dir": "{root}"},
        {"project_dir": "{outside}"},
        {"project_dir": "C:\\x"},
        {"github_repo": "--upload-pack=true"},
        {"github_repo": "ext::true"},
        {"github_repo": "ssh://-oProxyCommand=true/x"},
        {"branch": "--upload-pack=true"},
    ],
    ids=str,
)
def test_bad_names_paths_and_addresses_write_nothing(request, door, arguments, root, outside):
    (root / "link").symlink_to(outside)
    filled = {name: value.format(root=root, outside=outside) for name, value in arguments.items()}

    error = request.getfixturevalue(door).refused("prism_clone", **{"name": "x"} | filled)

    assert error.status in (400, 403)
    assert ([path.name for path in root.iterdir()], Project.objects.count()) == (["link"], 0)
    assert not (outside / "PRISM.md").exists()


@pytest.mark.parametrize("path", [" ", "a" * 300, "~nobody-at-all/x"])
def test_a_path_that_cannot_be_a_folder_is_a_named_error(call, path):
    assert call.refused("prism_start", project_dir=path).status in (400, 409)
    assert call.refused("prism_create", name="x", project_dir=f"{path}/" + "a" * 300).status < 500


def test_a_path_too_long_to_import_is_a_named_error(agent, call, cloned, folder):
    for door in (agent.at(folder), call):
        assert door.refused("prism_ingest", pid="harbor", path="a" * 300).code == "invalid_path"


@pytest.mark.parametrize("start", ["", "/elsewhere/", "C:/"])
def test_an_error_quotes_only_the_ends_of_a_long_path(agent, cloned, folder, start):
    path = f"{start}first{'a' * 3000}last"

    error = agent.at(folder).refused("prism_ingest", pid="harbor", path=path)

    assert re.search("firsta+…a+last", error.message)
    assert len(error.message) < 1000


def test_an_operator_opens_a_folder_to_agents(call, outside):
    assert call.refused("register_project_paths", project_dir=str(outside)).status == 403

    call.by(OPERATOR)("register_project_paths", project_dir=str(outside))

    assert call("bootstrap_project", project_dir=str(outside))["invariant"] == WHOLE


def test_a_reported_checkout_opens_no_folder(call, outside):
    on_desk = call.by(replace(AGENT, origin=replace(AGENT.origin, machine="desk")))
    on_desk("prism_bind", survey={"name": "x", "project_dir": str(outside)})

    assert call.refused("prism_sync_bios", pid="x").code == "path_not_allowed"
    assert call("prism_destroy", pid="x", delete_dir=True)["trashed"] == {}


def test_a_bridge_started_at_the_top_of_the_disk_gains_nothing(agent, outside):
    assert agent.at(Path("/")).refused("bootstrap_project", project_dir=str(outside)).status == 403


def test_a_reader_or_a_tied_token_leaves_no_folder(pid, root):
    for caller in (READER, replace(AGENT, tied_to=pid)):
        assert Host(caller, root, confined=True).refused("prism_create", name="x").status == 403
    assert not list(root.iterdir())


@pytest.mark.parametrize("start", ["", ".."])
def test_an_agent_that_starts_in_or_above_the_home_folder_cannot_reach_it(agent, pid, start):
    diary = make_repository(Path.home() / "diary", {})
    started = agent.at((Path.home() / start).resolve())

    assert started.refused("prism_ingest", pid=pid, path=str(diary)).code == "path_not_allowed"
    assert started.refused("bootstrap_project", project_dir=str(diary)).code == "path_not_allowed"


def test_the_allowlist_is_mirrored_into_a_filesystem_server(agent, root):
    words = ["-y", "@modelcontextprotocol/server-filesystem"]
    config = Path.home() / ".cursor" / "mcp.json"
    config.parent.mkdir()
    servers = {
        "files": {"command": "npx", "args": words},
        "prism": {"command": "prism", "args": ["mcp"]},
    }
    config.write_text(json.dumps({"mcpServers": servers}))

    agent("prism_create", name="harbor")
    assert json.loads(config.read_text())["mcpServers"]["files"]["args"][2:] == [f"{root}/harbor"]

    agent("prism_destroy", pid="harbor")
    assert json.loads(config.read_text())["mcpServers"]["files"]["args"] == words


@pytest.mark.parametrize("role", list(Role))
@pytest.mark.parametrize("door", ["bridge", "server"])
def test_a_reader_or_a_tied_token_touches_no_disk(call, cloned, remote, tmp_path, role, door):
    def disk():
        return {path: path.lstat().st_mtime_ns for path in tmp_path.rglob("*")}

    pid = cloned["pid"]
    caller = READER if role is Role.READER else replace(AGENT, role=role, tied_to=pid)
    ask = Host(caller, Path.home(), confined=True) if door == "bridge" else call.by(caller)
    before = disk()

    refusals = [
        ask.refused("prism_create", name="new"),
        ask.refused("bootstrap_project", name="new"),
        ask.refused("prism_clone", name="new", github_repo=str(remote)),
        ask.refused("register_project_paths", project_dir=cloned["project_dir"]),
        ask.refused("prism_destroy", pid=pid),
        ask.refused("prism_destroy", pid=pid, delete_dir=True, force=True),
    ]

    assert {refusal.status for refusal in refusals} == {403}
    assert disk() == before


def test_a_tied_token_brings_in_a_checkout_of_its_own_project(cloned, remote, root):
    git(root, "clone", "-q", str(remote), "second")
    tied = Host(replace(AGENT, tied_to=cloned["pid"]), root / "second", confined=True)
    assert tied("bootstrap_project")["pid"] == cloned["pid"]


@pytest.mark.parametrize("role", [Role.AGENT, Role.OPERATOR])
def test_on_the_server_a_tied_token_reads_only_its_own_folder(call, cloned, folder, role):
    theirs = call("prism_create", name="orchard")
    for project in (folder, Path(theirs["project_dir"])):
        (project / "docs").mkdir()
        (project / "docs" / "plan.md").write_text("# Plan\n\nPrune in March.")
    tied = call.by(replace(AGENT, role=role, tied_to=cloned["pid"]))

    assert tied("prism_ingest", path="docs")["total"] == 1
    assert tied.refused("prism_ingest", path=theirs["project_dir"]).code == "path_not_allowed"
    assert tied("prism_start", project_dir=theirs["project_dir"])["pid"] == cloned["pid"]


@pytest.mark.parametrize("damage", [b"", b'["/half', b"\xff\xfe\xfd", b'{"/": true}', b"7"])
def test_a_damaged_allowlist_allows_nothing_and_is_kept(agent, cloned, damage):
    file = Home.from_environment().path / "allowlist.json"
    file.write_bytes(damage)
    assert not agent("prism_status", pid=cloned["pid"])["invariant"]["allowlisted"]

    assert agent("bootstrap_project", project_dir=cloned["project_dir"])["invariant"] == WHOLE
    assert file.with_suffix(".damaged").read_bytes() == damage
