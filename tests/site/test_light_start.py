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
