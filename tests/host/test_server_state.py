import shutil
import subprocess
from dataclasses import replace

import pytest

from prism_host.launcher import running_url, stop
from prism_host.launcher.processes import ProcessRef
from prism_host.launcher.state import SUPERVISOR, State
from prism_host.local.home import Home

URL = "http://127.0.0.1:7747"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "prism")


@pytest.fixture
def process():
    with subprocess.Popen(["sleep", "600"]) as sleeper:
        yield sleeper
        sleeper.kill()


def test_a_home_that_never_ran_has_no_server(home):
    assert running_url(home) is None
    assert stop(home) is False
    assert not home.path.exists()


def test_the_address_lasts_only_as_long_as_the_supervisor(home, process):
    State({SUPERVISOR: ProcessRef.of(process.pid)}, url=URL).write(home)
    assert running_url(home) == URL

    process.kill()
    process.wait()
    assert running_url(home) is None


def test_a_recycled_process_id_is_never_signalled(home, process):
    predecessor = replace(ProcessRef.of(process.pid), birth="earlier")
    State({SUPERVISOR: predecessor, "web": predecessor}, url=URL).write(home)

    assert running_url(home) is None
    assert stop(home) is False
    assert process.poll() is None


def test_a_copy_of_a_home_leaves_the_original_running(home, process, tmp_path):
    State({SUPERVISOR: ProcessRef.of(process.pid)}, url=URL).write(home)
    copy = Home(shutil.copytree(home.path, tmp_path / "copy"))

    assert running_url(copy) is None
    assert stop(copy) is False
    assert process.poll() is None


@pytest.mark.parametrize("content", ["", "{", "[]", "null", '"text"', '{"url": "x"}'])
def test_a_damaged_state_file_means_no_server(home, content):
    home.path.mkdir()
    home.state_file.write_text(content)
    assert running_url(home) is None
