"""Prism takes nothing from another application's environment, and keeps to its own stores."""

import json
import shutil
import subprocess
import sys

import pytest
import redis
from kombu import Connection
from kombu.exceptions import OperationalError

from prism_core.broker_address import broker_address
from prism_host.launcher import application, start_detached
from prism_host.launcher.state import State, require_last_database
from prism_host.launcher.stores import programs_folder
from prism_host.local.home import Home
from prism_host.protocol.errors import InvalidError, UnavailableError
from tests.deployment.files import ROOT
from tests.support.isolation import another_application
from tests.support.live_server import LiveServer, eventually, free_port

RENAME = "rename them to PRISM_DATABASE_URL"


def manage(environment, *words):
    command = [sys.executable, ROOT / "manage.py", *words]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_the_servers_processes_inherit_only_what_is_theirs(tmp_path, monkeypatch):
    foreign = another_application(tmp_path)
    wanted = {"SSH_AUTH_SOCK": "agent", "GIT_SSH_COMMAND": "ssh -v", "HF_HOME": "models"}
    for name, value in (foreign | wanted).items():
        monkeypatch.setenv(name, value)

    inherited = application.environment(Home.from_environment()).items()

    assert not inherited & foreign.items()
    assert inherited >= wanted.items()


def test_manage_py_drops_them_too_and_turns_telemetry_off(tmp_path):
    foreign = another_application(tmp_path)
    machine = LiveServer(tmp_path, HF_HUB_DISABLE_TELEMETRY="0", ORT_DISABLE_TELEMETRY="0")
    report = (
        "import json, os, huggingface_hub.utils as hub;"
        "print(json.dumps([dict(os.environ), hub.build_hf_headers()]))"
    )

    editors = {"CLAUDECODE": "1", "HF_TOKEN": "theirs", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "0"}
    shell = manage(machine.env | foreign | editors, "shell", "-v0", "-c", report)

    environment, headers = json.loads(shell.stdout)
    assert not environment.items() & foreign.items()
    assert environment["ORT_DISABLE_TELEMETRY"] == environment["HF_HUB_DISABLE_TELEMETRY"] == "1"
    assert "agent/" not in headers["user-agent"]
    assert "authorization" not in headers


def test_no_way_of_starting_swaps_an_outside_database_for_an_empty_one(tmp_path):
    machine = LiveServer(tmp_path, DATABASE_URL="postgresql:///old", REDIS_URL="unix:///old")
    State(external_database=True).write(machine.home)

    with pytest.raises(UnavailableError, match=RENAME):
        start_detached(machine.home)
    assert RENAME in " ".join(machine.prism("up").stderr.split())
    assert RENAME in manage(machine.env, "migrate").stderr
    assert "rename each" in " ".join(machine.prism("serve", "web").stderr.split())
    assert not machine.home.embedded_database.exists()


def test_the_outside_database_is_remembered_by_a_moved_home_and_one_that_only_served(tmp_path):
    first, served = Home(tmp_path / "first"), Home(tmp_path / "served")
    first.embedded_database.mkdir(parents=True)
    first.secret_key_file.touch()
    require_last_database(first)
    State(external_database=True).write(first)
    served.path.mkdir()
    served.secret_key_file.touch()

    for home in (Home(shutil.copytree(first.path, tmp_path / "moved")), served):
        with pytest.raises(UnavailableError, match=RENAME):
            require_last_database(home)


@pytest.fixture(scope="module")
def outside_redis(tmp_path_factory):
    """Its folder and TLS port. The certificate is for `localhost`, and signs itself."""
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    certify += " -addext subjectAltName=DNS:localhost"
    subprocess.run([programs_folder() / "openssl", *certify.split()], cwd=folder, check=True)
    options = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no"
    options += " --tls-cert-file cert.pem --tls-key-file key.pem --unixsocket s"
    command = [programs_folder() / "redis-server", *options.split(), "--requirepass", "a/b@c;d%2F"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        eventually((folder / "s").exists)
        yield folder, port
        server.kill()


LOGIN = ":a%2Fb%40c%3Bd%252F@"


def send_through_celery(url):
    address, tls = broker_address(url)
    with Connection(address, ssl=tls, transport_options={"max_retries": 0}) as connection:
        connection.SimpleQueue("sent").put("hello")


@pytest.mark.parametrize(
    "url",
    [
        "rediss://{login}localhost:{port}/3?ssl_ca_certs={folder}/cert.pem",
        "rediss://default{login}localhost:{port}?db=4&ssl_ca_certs={folder}/cert.pem",
        "rediss://{login}127.0.0.1:{port}/5?ssl_cert_reqs=none",
        "unix://{login}{folder}/s?db=6",
    ],
)
def test_celery_reaches_the_same_redis_as_the_rest(outside_redis, url):
    folder, port = outside_redis
    url = url.format(login=LOGIN, port=port, folder=folder)

    send_through_celery(url)

    with redis.from_url(url) as client:
        assert client.llen("sent") == 1


@pytest.mark.parametrize(
    "address", ["localhost:{port}", "127.0.0.1:{port}?ssl_ca_certs={folder}/cert.pem"]
)
def test_celery_refuses_an_unknown_authority_and_another_hosts_certificate(outside_redis, address):
    folder, port = outside_redis
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        send_through_celery(f"rediss://{LOGIN}{address.format(port=port, folder=folder)}")


def test_a_bad_redis_address_is_named_without_its_password():
    with pytest.raises(InvalidError, match="percent-encoded") as refusal:
        broker_address("redis://:hunter2/x@localhost")
    assert "hunter2" not in str(refusal.value)
