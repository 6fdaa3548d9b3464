"""The manual's links lead somewhere, and its index and list of commands are whole."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_paths_that_developers_are_sent_to_exist(name):
    paths = re.findall(r"`(\w+/[\w/.]*)`", prose(ROOT / name))

    assert len(paths) > 10
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_pages_that_the_source_points_to_exist():
    sources = [*ROOT.glob("templates/*.md"), ROOT / "Makefile"]
    for package in ROOT.glob("*/__init__.py"):
        sources += package.parent.rglob("*.py") if package.parent.name != "tests" else []
    pointer = re.compile(r"(?:[Ss]ee|as|[.;]) docs/([\w-]+\.md)")
    named = {name for source in sources for name in pointer.findall(source.read_text())}

    assert "settings.md" in named
    assert {name for name in named if not (DOCS / name).exists()} == set()


def test_the_index_lists_every_page():
    pages = {page.name for page in DOCS.glob("*.md")} - {"README.md"}

    assert pages - set(links(DOCS / "README.md")) == set()


def test_the_commands_page_lists_every_command():
    prism = Path(sys.executable).with_name("prism")
    usage = subprocess.run([prism, "--help"], capture_output=True, text=True, check=True).stdout
    listing = re.sub(r"\x1b\[[\d;]*m", "", usage).partition("Commands")[2]
    commands = set(re.findall(r"^\W\s([a-z][a-z-]*)  ", listing, re.MULTILINE))

    documented = set(re.findall(r"`prism ([a-z-]+)`", (DOCS / "commands.md").read_text()))

    assert "recall" in commands
    assert documented == commands
