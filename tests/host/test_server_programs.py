import json
import os
import tempfile
from pathlib import Path

import pytest

from prism_host.launcher.stores import programs_folder
from prism_host.local.home import is_root
from prism_host.protocol.errors import UnavailableError


@pytest.fixture
def empty_cache(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("PRISM_CACHE", folder)
        yield Path(folder)


@pytest.fixture
def damaged_mirror(tmp_path, monkeypatch):
    """A channel that lists every package, and whose archives are cut short."""
    (tmp_path / "noarch").mkdir()
    packages = {}
    for name in ["postgresql", "pgvector", "redis-server"]:
        archive = f"{name}-18.0-0.conda"
        (tmp_path / "noarch" / archive).write_bytes(b"PK\x03\x04")
        packages[archive] = {"name": name, "version": "18.0", "build": "0", "build_number": 0}
    index = {"info": {"subdir": "noarch"}, "packages": {}, "packages.conda": packages}
    (tmp_path / "noarch" / "repodata.json").write_text(json.dumps(index))
    monkeypatch.setenv("PRISM_CONDA_CHANNEL", tmp_path.as_uri())


@pytest.mark.parametrize("program", ["pg_dump", "pg_restore", "psql"])
def test_the_client_programs_come_with_the_server(program):
    assert os.access(programs_folder() / program, os.X_OK)


def test_a_broken_download_is_named_and_tried_again(empty_cache, damaged_mirror):
    for _ in range(2):
        with pytest.raises(UnavailableError, match="could not be downloaded") as raised:
            programs_folder()
        assert raised.value.code == "download_failed"


@pytest.mark.parametrize(
    ("redis", "is_kept"), [("7.2.4", False), ("8.2.1", False), ("8.2.2", True), ("8.10.0", True)]
)
def test_a_redis_with_a_known_hole_is_never_run(empty_cache, damaged_mirror, redis, is_kept):
    prefix = empty_cache / "servers-18"
    programs = ["bin/postgres", "bin/initdb", "bin/redis-server"]
    for name in ["installed", *programs, f"conda-meta/redis-server-{redis}-h9a70dda_0.json"]:
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch()

    if is_kept:
        assert programs_folder() == prefix / "bin"
    else:
        with pytest.raises(UnavailableError, match="could not be downloaded"):
            programs_folder()
    assert (prefix / "bin/postgres").exists()


@pytest.mark.skipif(not is_root(), reason="only root runs the stores as another user")
def test_a_cache_closed_to_nobody_is_named_and_left_closed(empty_cache):
    empty_cache.chmod(0o700)
    with pytest.raises(UnavailableError, match=f"may not enter {empty_cache}"):
        programs_folder()
    assert empty_cache.stat().st_mode & 0o777 == 0o700
