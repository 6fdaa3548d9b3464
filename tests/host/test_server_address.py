import socket

import pytest

from prism_host.launcher.address import DEFAULT_HOST, listen, local_name
from prism_host.protocol.errors import ConflictError, ForbiddenError, InvalidError
from tests.support.live_server import LiveServer, free_port


@pytest.fixture
def taken_port():
    with socket.create_server((DEFAULT_HOST, 0)) as other_program:
        yield other_program.getsockname()[1]


@pytest.mark.parametrize("host", [DEFAULT_HOST, "localhost"])
def test_the_usual_port_is_used_when_it_is_free(host):
    port = free_port()
    with listen(host, None, usual_port=port) as listener:
        assert (local_name(listener), listener.getsockname()[1]) == (DEFAULT_HOST, port)


def test_another_port_is_found_when_the_usual_one_is_taken(taken_port):
    with listen(DEFAULT_HOST, None, usual_port=taken_port) as listener:
        assert listener.getsockname()[1] != taken_port


def test_a_port_that_was_asked_for_is_never_swapped(taken_port):
    with pytest.raises(ConflictError, match=f"Port {taken_port} .* already in use"):
        listen(DEFAULT_HOST, taken_port, usual_port=free_port())


def test_a_detached_start_names_a_taken_port_before_it_starts_anything(tmp_path, taken_port):
    server = LiveServer(tmp_path)
    started = server.prism("up", "--detach", "--port", taken_port)

    assert started.returncode == 1
    assert f"Port {taken_port} on 127.0.0.1 is already in use" in started.stderr
    assert not (server.home.path / "postgres").exists()


def test_listening_beyond_loopback_needs_allowed_hosts():
    with pytest.raises(ForbiddenError, match="PRISM_ALLOWED_HOSTS"):
        listen("0.0.0.0", None, usual_port=free_port())


def test_a_malformed_host_is_named():
    with pytest.raises(InvalidError, match=r"Cannot listen on a\.\.b"):
        listen("a..b", None, usual_port=free_port())
