"""Compose's commands as plain processes: a second web and worker on the same stores."""

import re
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import redis
from celery import Celery
from django.conf import settings

from prism_core.broker_address import broker_address
from prism_core.jobs import TASK_NAME
from prism_host.client.http import Access, Client
from prism_host.launcher.demand import ask_for_worker
from tests.deployment.files import ROOT, SERVICES
from tests.support.live_server import PRISM, LiveServer, eventually

PUBLIC_NAME = "prism.example.com"


@pytest.fixture(scope="module")
def second(server, tmp_path_factory):
    root = tmp_path_factory.mktemp("containers")
    machine = LiveServer(
        root,
        PRISM_DATABASE_URL=server.home.database_url,
        PRISM_REDIS_URL=server.home.redis_url,
        PRISM_ALLOWED_HOSTS=PUBLIC_NAME,
        PRISM_REQUIRE_TLS=SERVICES["web"]["environment"]["PRISM_REQUIRE_TLS"],
    )
    # The last --host wins, which keeps the test off the network.
    options = {"web": ["--host", "127.0.0.1", "--port", str(machine.port)], "worker": []}

    def is_healthy(name):
        _, program, *words = SERVICES[name]["healthcheck"]["test"]
        check = {"python": [sys.executable], "prism": PRISM}[program]
        check = [*check, *(word.replace("7747", str(machine.port)) for word in words)]
        return subprocess.run(check, env=machine.env).returncode == 0

    with ExitStack() as running:
        started = {}
        for name, extra in options.items():
            command = [*PRISM, *SERVICES[name]["command"][1:], *extra]
            started[name] = running.enter_context(subprocess.Popen(command, env=machine.env))
            running.callback(started[name].terminate)
        url = f"http://127.0.0.1:{machine.port}"
        eventually(lambda: started["web"].poll() is not None or answers(url), 600)
        assert all(process.poll() is None for process in started.values())
        eventually(lambda: all(map(is_healthy, started)))
        yield SimpleNamespace(url=url, env=machine.env, is_healthy=is_healthy, **started)


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/healthz", trust_env=False, verify=False, timeout=30).is_success
    return False


@pytest.fixture
def both(server, second):
    """A way to call verbs through each web process, about one new project."""
    with ExitStack() as stack:
        clients = [
            stack.enter_context(Client(Access(url, server.operator_token), folder=server.home.path))
            for url in (server.url, second.url)
        ]
        pid = clients[0].call("prism_create", {"name": f"app-{uuid.uuid4().hex[:8]}"})["pid"]
        yield [
            lambda verb, via=client, **arguments: via.call(verb, {"pid": pid} | arguments)
            for client in clients
        ]


def test_a_write_through_one_is_seen_at_once_through_the_other(both):
    for (writer, reader), key, alias in [
        (both, "ledger", "the abacus"),
        (both[::-1], "mailer", "the owl"),
    ]:

        def recalled(query, part, field, via=reader):
            return [each[field] for each in via("semantic_recall", query=query)[part]]

        # Each question is asked beforehand too, so that a stale cache would show.
        assert recalled(key, "facts", "entity_uuid") == []
        note = writer("prism_remember", text=f"The {key} restarts every night.")["id"]
        assert note in recalled(key, "results", "id")

        entity = writer("prism_entity", type_name="Component", initial_props={"key": key})["uuid"]
        assert recalled(key, "facts", "entity_uuid") == [entity]

        assert recalled(alias, "facts", "entity_uuid") == []
        writer("prism_alias", surface_form=alias, canonical_uuid=entity)
        assert recalled(alias, "facts", "entity_uuid") == [entity]

        writer("prism_record", action="forget", id=note)
        assert note not in recalled(key, "results", "id")


def test_a_retry_through_the_other_writes_nothing(both):
    def add(via):
        return via("prism_todo", action="add", text="Once", request_id=request_id)["id"]

    request_id = uuid.uuid4().hex
    with ThreadPoolExecutor() as threads:
        assert len(set(threads.map(add, both * 3))) == 1


def test_two_workers_run_each_job_once_however_often_it_is_announced(server, second):
    def count_waiting_workers():
        ask_for_worker(server.home)
        return sum(each["cmd"] == "brpop" for each in queue.client_list())

    with redis.Redis.from_url(server.home.redis_url) as queue:
        eventually(lambda: count_waiting_workers() == 2)
    jobs = []
    for url in (server.url, second.url):
        with Client(Access(url, server.operator_token), folder=server.home.path) as client:
            jobs += [client.call("prism_export", {"wait": 0}) for _ in range(3)]
    ids = [job["job_id"] for job in jobs if "job_id" in job]
    assert ids

    with psycopg.connect(server.home.database_url, autocommit=True) as database:

        def rows():
            query = "SELECT status, attempts FROM prism_core_job WHERE id = ANY(%s::uuid[])"
            return database.execute(query, [ids]).fetchall()

        with Celery(set_as_current=False) as announcer:
            announcer.conf.update(
                broker_url=broker_address(server.home.redis_url)[0],
                broker_transport_options=settings.CELERY_BROKER_TRANSPORT_OPTIONS,
                task_default_queue=settings.CELERY_TASK_DEFAULT_QUEUE,
            )
            for job_id in ids * 3:
                announcer.send_task(TASK_NAME, [job_id])
        with redis.Redis.from_url(server.home.redis_url) as queue:
            eventually(lambda: not queue.exists("prism:prism", "prism:unacked"))
        eventually(lambda: all(status not in ("queued", "running") for status, _ in rows()))
        assert rows() == [("succeeded", 1)] * len(ids)


@pytest.mark.slow
def test_a_worker_that_hangs_is_unhealthy_until_it_goes_on(second):
    second.worker.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: not second.is_healthy("worker"))
        assert second.is_healthy("web")
    finally:
        second.worker.send_signal(signal.SIGCONT)

    eventually(lambda: second.is_healthy("worker"))


def test_the_settings_pass_djangos_deployment_check(second):
    check = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level=WARNING"]
    done = subprocess.run(
        [*check, "--settings=prism_site.settings"], env=second.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    explained = re.findall(
        r"^\| `security\.W\d+` ", (ROOT / "docs/operations.md").read_text(), re.M
    )
    assert f"no issues ({len(explained)} silenced)" in done.stdout


@pytest.mark.parametrize("is_proxied", [False, True])
def test_a_browser_signs_in_on_plain_loopback_and_behind_a_proxy(server, second, is_proxied):
    origin = f"https://{PUBLIC_NAME}" if is_proxied else second.url
    proxy = {"Host": PUBLIC_NAME, "X-Forwarded-Proto": "https"} if is_proxied else {}
    with httpx.Client(base_url=second.url, headers=proxy, trust_env=False, timeout=60) as browser:
        form = browser.get("/admin/login/")
        csrf = re.search(r'csrfmiddlewaretoken" value="(\w+)', form.text)[1]
        signed_in = browser.post(
            "/admin/login/",
            data={"token": server.operator_token, "csrfmiddlewaretoken": csrf},
            headers={"Origin": origin, "Cookie": form.headers["Set-Cookie"].partition(";")[0]},
        )

    assert (signed_in.status_code, signed_in.headers["Location"]) == (302, "/admin/")
    assert {cookie.secure for cookie in signed_in.cookies.jar} == {is_proxied}
    assert ("Strict-Transport-Security" in signed_in.headers) == is_proxied


def test_plain_http_is_refused_under_a_public_name(second):
    answer = httpx.get(
        f"{second.url}/admin/", headers={"Host": PUBLIC_NAME}, trust_env=False, timeout=60
    )

    assert answer.json()["error"]["code"] == "tls_required"
