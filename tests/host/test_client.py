"""The client against faults, which a small stand-in server injects."""

import json
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
import tzlocal

from prism_host import __version__
from prism_host.client.http import Client
from prism_host.client.transports import parse_address
from prism_host.launcher.stores import programs_folder
from prism_host.local.home import Home
from prism_host.local.progress import follow_job
from prism_host.protocol.errors import ConflictError, PrismError

DROP = None
# Each answers {}, and then closes the connection: one whole, and one that promised more.
HANG_UP, CUT_SHORT = 2, 20


class Scripted(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.headers, arguments, self.client_address))
        if (step := self.server.script.pop(0)) is DROP:
            self.close_connection = True
            return
        if step in (HANG_UP, CUT_SHORT):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n{}" % step)
            self.connection.shutdown(socket.SHUT_RDWR)
            self.server.has_hung_up.set()
            return
        status, body = step
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Prism-Version", self.server.version)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def faulty(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as stand_in:
        stand_in.seen = []
        stand_in.has_hung_up = threading.Event()
        stand_in.version = __version__
        threading.Thread(target=stand_in.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("PRISM_URL", f"http://127.0.0.1:{stand_in.server_port}/")
        monkeypatch.setenv("PRISM_TOKEN", "given")
        yield stand_in
        stand_in.shutdown()


def call(verb="prism_status"):
    with Client.from_environment() as client:
        return client.call(verb, {})


def failure():
    with pytest.raises(PrismError) as raised:
        call()
    return raised.value


def test_a_dropped_connection_is_retried_with_the_same_request_id(faulty):
    faulty.script = [DROP, (200, {"id": 1})]

    assert call() == {"id": 1}
    assert len({arguments["request_id"] for _, arguments, _ in faulty.seen}) == 1


def test_calls_share_a_connection_and_say_where_they_come_from(faulty, monkeypatch):
    faulty.script = [(200, {}), (200, {})]
    monkeypatch.setenv("PRISM_MACHINE", "büro")

    with Client.from_environment() as client:
        client.call("a", {})
        client.call("b", {})

    (headers, _, first), (_, _, second) = faulty.seen
    assert first == second
    assert unquote(headers["Prism-Time-Zone"]) == tzlocal.get_localzone_name()
    assert (headers["Prism-Machine"], headers["Prism-Version"]) == ("b%C3%BCro", __version__)


def test_a_servers_error_keeps_its_kind_and_details(faulty):
    body = {"error": {"code": "stale", "message": "Old.", "hint": "Read it.", "newest": 7}}
    faulty.script = [(409, body)]

    error = failure()

    assert isinstance(error, ConflictError)
    assert error.as_json() == body


@pytest.mark.parametrize("step", [(200, b"<html>"), (200, []), (502, b""), (404, {"error": "no"})])
def test_another_programs_answer_is_named_as_such(faulty, step):
    faulty.script = [step]

    assert failure().code == "unexpected_answer"


def test_a_proxys_size_limit_is_not_taken_for_an_outage(faulty):
    faulty.script = [(413, b"<html>")]

    assert failure().code == "limit_exceeded"


def test_a_server_of_another_release_is_named_unless_only_the_patch_differs(faulty):
    faulty.script = [(200, {}), (200, {})]
    faulty.version = f"{__version__.rpartition('.')[0]}.99"
    assert call() == {}

    faulty.version = "99.0.0"
    assert f"{__version__} and the server is Prism 99.0.0" in failure().message


def test_a_server_that_keeps_dropping_is_unreachable(faulty):
    faulty.script = [DROP, DROP]

    assert failure().code == "server_unreachable"


def test_loopback_is_never_reached_through_a_proxy(faulty, monkeypatch):
    faulty.script = [(200, {})]
    monkeypatch.setenv("http_proxy", f"http://proxy:s3cret@127.0.0.1:{faulty.server_port}")
    monkeypatch.setenv("no_proxy", "")

    call()

    assert "Proxy-Authorization" not in faulty.seen[0][0]


def test_the_operators_token_never_goes_to_another_address(faulty, monkeypatch, tmp_path):
    monkeypatch.delenv("PRISM_TOKEN")
    monkeypatch.setenv("PRISM_HOME", str(tmp_path))
    Home(tmp_path).operator_token_file.write_text("local")

    assert failure().code == "token_required"
    assert faulty.seen == []


@pytest.mark.parametrize(
    "url",
    [
        "localhost:8000",
        "http://",
        "http://localhost:port",
        "ftp://localhost",
        "http://local host",
        "http://localhost:70000",
        "http://[::1",
        "http://a..b",
        "http://me@localhost",
    ],
)
def test_a_malformed_address_is_named(faulty, monkeypatch, url):
    monkeypatch.setenv("PRISM_URL", url)

    assert failure().code == "invalid_url"


def test_with_no_server_the_hint_says_how_to_start_one():
    assert "prism up" in failure().hint


def test_a_job_is_followed_to_its_result_or_its_error(faulty):
    running = {"status": "running", "progress": {"done": 1, "total": 2, "step": "[/bold]"}}
    error = {"code": "clone_failed", "message": "No.", "hint": "Retry."}
    faulty.script = [
        (200, running),
        (200, {"status": "succeeded", "result": {"count": 2}}),
        (200, {"status": "failed", "error": error}),
    ]
    queued = {"job_id": "1", "status": "queued"}

    with Client.from_environment() as client:
        assert follow_job(client, queued) == {"count": 2}
        with pytest.raises(PrismError, match="Retry"):
            follow_job(client, queued)


def test_a_connection_that_the_server_has_closed_costs_no_attempt(faulty):
    faulty.script = [HANG_UP, DROP, (200, {"id": 2})]

    with Client.from_environment() as client:
        client.call("a", {})
        assert faulty.has_hung_up.wait(30)
        assert client.call("b", {}) == {"id": 2}


def test_an_answer_that_is_cut_short_is_asked_for_again(faulty):
    faulty.script = [CUT_SHORT, (200, {"id": 1})]

    assert call() == {"id": 1}


@pytest.mark.parametrize(
    ("url", "authority", "path"),
    [
        ("http://localhost:80/", "localhost", ""),
        ("https://Bücher.example:8443/my prism/", "xn--bcher-kva.example:8443", "/my%20prism"),
        ("http://[::1]:7747", "[::1]:7747", ""),
    ],
)
def test_an_address_is_spelled_as_http_needs_it(url, authority, path):
    address = parse_address(url)

    assert (address.authority, address.path) == (authority, path)


def test_tls_is_spoken_only_with_a_trusted_certificate(faulty, monkeypatch, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([programs_folder() / "openssl", *request.split(), *files], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    faulty.get_request = lambda: (
        context.wrap_socket(faulty.socket.accept()[0], server_side=True),
        ("", 0),
    )
    faulty.script = [DROP, (200, {"id": 1})]
    monkeypatch.setenv("PRISM_URL", f"https://127.0.0.1:{faulty.server_port}")
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{faulty.server_port}")
    monkeypatch.setenv("no_proxy", "")

    assert "CERTIFICATE_VERIFY_FAILED" in failure().message

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert call() == {"id": 1}
