import uuid
from types import SimpleNamespace

import pytest

from prism_host.client.http import Access, Client


@pytest.fixture
def checkout(server):
    """A new project on the shared server, and a folder that belongs to it."""
    name = f"app-{uuid.uuid4().hex[:8]}"
    with Client(Access(server.url, server.operator_token), folder=server.project_root) as client:
        pid = client.call("prism_create", {"name": name})["pid"]
    folder = server.project_root / f"{name} checkout"
    folder.mkdir()
    (folder / "PRISM.md").write_text(f"---\npid: {pid}\n---\n")
    return SimpleNamespace(pid=pid, folder=folder)
