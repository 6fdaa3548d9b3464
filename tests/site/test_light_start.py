"""What each process leaves unloaded, since a start waits for every import and keeps its memory."""

import subprocess
import sys

import pytest
from django.core.management import call_command

UNLOADED = {
    "prism_site.wsgi": [
        *("celery", "dateparser", "drf_spectacular.openapi", "git", "httpx", "huggingface_hub"),
        *("mcp", "neo4j", "prism_site.urls", "redis", "rich", "tree_sitter", "typer"),
        *("requests", "unfold.admin"),
    ],
    "prism_host.cli.bridge.relay": ["click", "git", "httpx", "pydantic", "rich", "tree_sitter"],
    "prism_host.cli.commands.server": ["httpx", "pydantic"],
    "prism_host.launcher.supervisor": ["httpx", "pydantic", "rattler", "redis", "rich"],
}


@pytest.mark.parametrize("module", UNLOADED)
def test_a_process_starts_without_what_it_seldom_needs(module):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert module in loaded
    assert set(UNLOADED[module]) & set(loaded) == set()


def test_the_review_ui_passes_djangos_checks_once_it_is_loaded():
    call_command("check", "--tag=admin", "--fail-level=WARNING")


def test_a_detached_start_loads_no_library_that_only_tls_needs():
    program = (
        "import sys; from prism_host.cli.commands import server; "
        "server._load_client(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "prism_host.client.transports" in loaded
    assert {"httpcore", "httpx"} & set(loaded) == set()


def test_two_threads_may_be_the_first_to_need_redis():
    """Python lets a thread into a package's module while another is still loading the package."""
    program = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from prism_core.broker_address import broker_address

class Slowly:
    def find_spec(self, name, *_):
        if name == "redis.asyncio":
            address.append(threads.submit(broker_address, "redis://localhost"))
            time.sleep(0.5)
            assert "redis.connection" not in sys.modules

threads, address = ThreadPoolExecutor(), []
sys.meta_path.insert(0, Slowly())
import redis
print(address[0].result()[0])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("redis://localhost:6379/0\n", "")
