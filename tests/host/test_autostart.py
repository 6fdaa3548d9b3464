import configparser
import plistlib
import re
import shlex
import stat
import sys
from pathlib import Path

import pytest

from prism_host.cli.commands import run
from prism_host.launcher import autostart
from prism_host.local.home import Home
from prism_host.local.program import launch_command


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Home(tmp_path / "100% my data")


@pytest.mark.skipif(sys.platform != "linux", reason="systemd's folders are Linux's")
def test_a_systemd_unit_is_written_enabled_and_removed(home, tmp_path):
    autostart.enable(home)
    unit = autostart.enable(home)

    [link] = (tmp_path / ".config/systemd/user/default.target.wants").iterdir()
    assert link.resolve() == unit
    parsed = configparser.ConfigParser(strict=False)
    parsed.read(unit)
    assert shlex.split(parsed["Service"]["ExecStart"]) == [*launch_command(), "up"]
    assert f'Environment="PRISM_HOME={tmp_path}/100%% my data"' in unit.read_text()

    assert autostart.disable(home)
    assert not link.is_symlink()
    assert not autostart.disable(home)


def test_a_launchd_agent_carries_the_servers_settings_privately(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PRISM_DATABASE_URL", "postgresql://me:s3cret@db/prism")
    monkeypatch.setattr(sys, "platform", "darwin")

    file = autostart.enable(home)

    agent = plistlib.loads(file.read_bytes())
    assert file == tmp_path / "Library/LaunchAgents" / f"{agent['Label']}.plist"
    assert (agent["ProgramArguments"][-1], agent["RunAtLoad"]) == ("up", True)
    assert agent["EnvironmentVariables"]["PRISM_HOME"] == str(home.path)
    assert "s3cret" in agent["EnvironmentVariables"]["PRISM_DATABASE_URL"]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_file_that_cannot_be_written_is_a_plain_error(home, tmp_path, capsys):
    for folder in (".config", "Library"):
        (tmp_path / folder).touch()

    with pytest.raises(SystemExit, match="1"):
        run(["autostart"])

    assert "could not be read or written" in capsys.readouterr().err


def test_every_setting_of_the_server_is_kept_and_no_token(home, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    settings = re.findall(r"^\| `(\w+)` \| (?:Server|Both) ", page, re.MULTILINE)
    for name in (*settings, "SSL_CERT_FILE", "PRISM_TOKEN"):
        monkeypatch.setenv(name, "set")
    monkeypatch.setattr(sys, "platform", "darwin")

    kept = plistlib.loads(autostart.enable(home).read_bytes())["EnvironmentVariables"]

    assert "PRISM_EMBEDDING_MODEL" in settings
    assert kept.keys() == {"PATH", "SSL_CERT_FILE", *settings}
