"""The supported machines are the same wherever they are named."""

import re
import subprocess
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from scripts.platforms import PYTHONS, Target, oldest_targets
from tests.deployment.files import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_pyproject_and_the_makefile_take_the_same_pythons():
    allowed = SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    sought = re.findall(r"python(3\.\d+)", (ROOT / "Makefile").read_text())

    assert tuple(allowed) == tuple(sought) == PYTHONS


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (Target("3.9", "aarch64", 15), "It needs Python 3.11 to 3.14"),
        (Target("3.15", "x86_64"), "It needs Python 3.11 to 3.14"),
        (Target("3.14", "x86_64", 15), "It needs Python 3.11 to 3.13"),
        (Target("3.14", "aarch64", 13), "It needs Python 3.11 to 3.13"),
        (Target("3.12", "aarch64", 12), "needs macOS 13 or later"),
    ],
)
def test_a_machine_without_wheels_is_told_what_it_needs(target, words):
    assert words in target.refusal


def test_wheels_are_checked_for_the_oldest_mac_that_each_python_runs_on():
    macs = {target for target in oldest_targets() if target.macos}

    assert macs == {Target("3.14", "aarch64", 14)} | {
        Target(python, processor, 13)
        for python in ("3.11", "3.12", "3.13")
        for processor in ("x86_64", "aarch64")
    }


def test_the_pins_are_names_and_versions_alone():
    lines = (ROOT / "constraints.txt").read_text().splitlines()

    assert [
        each for each in lines if not re.fullmatch(r"#.*|[\w-]+==[\w.]+( ; [^/]+)?", each)
    ] == []


@pytest.mark.parametrize(("goal", "installs"), [("run", "."), ("test", "'.[dev]'")])
def test_only_the_tests_install_the_development_tools(tmp_path, goal, installs):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).symlink_to(ROOT / name)

    steps = subprocess.check_output(["make", "--dry-run", goal], cwd=tmp_path, text=True)

    assert re.findall(r"pip install .* --editable (.*)", steps) == [installs]
