import pytest

from prism_host.local.kit.scaffold import scaffold
from tests.kit.documents import Documents


@pytest.fixture
def documents(call, pid):
    return Documents(call, pid)


@pytest.fixture
def kit(tmp_path):
    """A folder with the kit's files, which no server knows."""
    root = tmp_path / "harbor"
    root.mkdir()
    assert scaffold(root, "harbor", {}).warnings == []
    return root
