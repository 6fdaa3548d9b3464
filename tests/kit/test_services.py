"""A service's folder inside a project that has the kit."""

import pytest

from prism_core.dispatch import InProcessServer
from prism_host.local.calls import WorkingFolder
from prism_host.local.kit.additions import add_service
from prism_host.local.kit.config import read_config
from prism_host.local.verbs.dispatch import dispatch
from projects.services import create_project
from tests.fixtures import AGENT
from tests.support.git import git

SERVER = InProcessServer(AGENT)


def give_project(kit, ptype):
    pid = create_project(AGENT, name="harbor", ptype=ptype).pid
    (kit / "PRISM.md").write_text(f"---\npid: {pid}\n---\n")
    return pid


@pytest.mark.parametrize("verb", ["load_context", "get_session_state"])
def test_the_tools_know_the_project_in_a_services_own_repository(kit, other_pid, verb):
    pid = give_project(kit, "application")
    git(kit, "init", "-q", "gateway")

    assert dispatch(SERVER, WorkingFolder(kit / "gateway", confined=True), verb, {})["pid"] == pid


@pytest.mark.parametrize(("ptype", "is_component"), [("application", True), ("research", False)])
def test_a_service_is_added_to_any_type_of_project(kit, db, ptype, is_component):
    give_project(kit, ptype)

    service, is_in_graph = add_service(SERVER, kit, "gateway", None)

    assert (read_config(kit).services, is_in_graph) == ([service], is_component)


def test_a_services_remote_is_noted(kit, db):
    address = "https://example.com/acme/gateway.git"
    give_project(kit, "research")
    git(kit, "init", "-q", "gateway")
    git(kit / "gateway", "remote", "add", "origin", address)

    assert add_service(SERVER, kit, "gateway", None)[0].remote == address
