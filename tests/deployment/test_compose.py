import json
import re
import secrets
import tomllib
from pathlib import Path

from tests.deployment.files import ROOT, SERVICES

PASSWORDS = {f"{name}_PASSWORD": secrets.token_hex(24) for name in ("POSTGRES", "REDIS", "NEO4J")}
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def services_of(compose, **variables):
    done = compose(**PASSWORDS | variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def mounts_of(service):
    return {mount["target"]: mount for mount in service["volumes"]}


def test_every_service_is_pinned_and_checked_and_only_the_web_port_is_open(compose):
    services = services_of(compose)

    assert services.pop("backup-folder")["network_mode"] == "none"
    assert services.keys() == {"web", "worker", "postgres", "redis", "neo4j"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert all(
        "build" in service or re.search(r":\d+\.\d+\.\d+", service["image"])
        for service in services.values()
    )
    assert [name for name, service in services.items() if not service.get("volumes")] == ["redis"]
    ports = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", ())
    ]
    assert ports == [("web", "127.0.0.1")]


def test_no_password_has_a_default(compose):
    for missing in PASSWORDS:
        done = compose(**{name: value for name, value in PASSWORDS.items() if name != missing})
        assert (done.returncode != 0, missing in done.stderr) == (True, True)


def test_each_setting_reaches_the_server_unless_the_manual_says_that_compose_fixes_it(compose):
    rows = (ROOT / "docs/settings.md").read_text()
    settings = set(re.findall(r"^\| `(\w+)` \| (?:Server|Both) ", rows, re.MULTILINE))
    page = (ROOT / "docs/compose.md").read_text().partition("## Settings")[2].partition("\n## ")[0]
    fixed = set(re.findall(r"`([A-Z][A-Z0-9_]+)`(?=[^\n]*\|$)", page, re.MULTILINE))
    given = {name: f"/of/the/host/{name}" for name in settings | fixed}

    services = services_of(compose, **given)

    assert {"PRISM_HOME", "PRISM_TOKEN"} < fixed
    for name in ("web", "worker"):
        arrived = dict(given.items() & services[name]["environment"].items())
        assert "PRISM_BACKUP_KEEP" in arrived
        assert arrived.keys() == settings - fixed


def test_a_store_is_told_no_secret_but_its_own_password(compose):
    secret = PASSWORDS | {"PRISM_SECRET_KEY": secrets.token_hex(24)}
    services = services_of(compose, **secret)

    for name in services.keys() - {"web", "worker"}:
        known = {each for each, value in secret.items() if value in json.dumps(services[name])}
        assert known == {f"{name.upper()}_PASSWORD"} & secret.keys()


def test_web_and_worker_share_every_folder_and_may_write_in_each_volume(compose):
    services = services_of(compose)
    mounts = mounts_of(services["web"])
    # A new volume takes its owner from the image's folder.
    owned = re.search(r"--owner=prism .*\\\n(.*)", DOCKERFILE)[1].split()

    assert mounts == mounts_of(services["worker"])
    assert {path for path, mount in mounts.items() if mount["type"] == "volume"} == set(owned)
    for name in ("PRISM_HOME", "PRISM_CACHE", "PROJECT_ROOT", "PRISM_BACKUP_DIR"):
        assert services["web"]["environment"][name] in mounts


def test_backups_lie_in_a_folder_of_the_hosts_that_is_first_given_to_the_servers_user(compose):
    services = services_of(compose, PRISM_BACKUP_PARENT="/mnt/disk")
    web, giver = services["web"], services["backup-folder"]
    inside = web["environment"]["PRISM_BACKUP_DIR"]
    mount = mounts_of(web)[inside]

    assert (mount["type"], mount["source"]) == ("bind", "/mnt/disk/prism-backups")
    assert (giver["volumes"], giver["command"]) == ([mount], ["chown", "prism:prism", inside])
    # Under any other condition, `up --wait` takes its end for a failure.
    assert web["depends_on"]["backup-folder"]["condition"] == "service_completed_successfully"
    usual = Path(mounts_of(services_of(compose)["web"])[inside]["source"])
    assert (usual.parent / "docker-compose.yml").exists()
    assert f"/{usual.name}/" in (ROOT / ".gitignore").read_text().splitlines()


def test_redis_has_the_fix_for_cve_2025_49844():
    version = re.search(r":([\d.]+)", SERVICES["redis"]["image"])[1]

    assert tuple(map(int, version.split("."))) >= (8, 2, 2)


def test_the_image_has_ssh_and_keeps_its_keys_and_checks_hosts():
    assert re.search(r"apt-get install .* openssh-client", DOCKERFILE)
    assert "ssh:/home/prism/.ssh" in SERVICES["worker"]["volumes"]
    assert "StrictHostKeyChecking" not in DOCKERFILE + json.dumps(SERVICES)


def test_the_image_holds_every_package_and_serves_as_an_ordinary_user():
    steps = DOCKERFILE.splitlines()
    let_in = (ROOT / ".dockerignore").read_text().splitlines()
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]

    assert {f"!{name}" for name in build["targets"]["wheel"]["only-include"]} <= set(let_in)
    assert [step for step in steps if step.startswith("USER")] == ["USER prism"]
    assert steps[-1] == f"CMD {json.dumps(SERVICES['web']['command'])}"
