from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from prism_host.local.checkouts import instructions
from prism_host.local.checkouts.blocks import Block
from prism_host.local.checkouts.prism_md import Document
from tests.projects.repositories import WHOLE, contents, make_repository


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def test_the_files_hold_nothing_of_this_machine_or_a_persona(agent, root):
    (root / "ORG.md").write_text("Ship on Tuesdays, café 👩‍🔧")
    agent("prism_create", name="a: 'b'", persona="Scout", ptype="research")

    files = contents(root / "a: 'b'")
    fields = yaml.safe_load(files["PRISM.md"].split(b"---")[1])
    assert list(fields) == [
        *("project", "pid", "ptype", "methodology_version"),
        *("composed_from", "composed_at", "override_chain"),
    ]
    assert (fields["project"], b"## Research" in files["PRISM.md"]) == ("a: 'b'", True)
    for private in (b"Scout", bytes(root), b"Tuesdays"):
        assert private not in b"".join(files.values())
    assert agent("prism_start", pid="a: 'b'")["org_rules"] == "Ship on Tuesdays, café 👩‍🔧"


@pytest.mark.parametrize(
    "change",
    [(b"## Offline", b"Mine.\n\n## Offline"), (b"pid:", b"a: b\npid:"), (b"pid:", b"# Mine\npid:")],
)
def test_a_hand_edit_blocks_until_forced_and_is_then_kept(agent, folder, change):
    edit(folder / "PRISM.md", *change)
    edited = (folder / "PRISM.md").read_bytes()

    assert agent("prism_sync_bios", pid="harbor")["blocked"] == ["PRISM.md"]
    assert agent("prism_sync_bios", pid="harbor", force=True, dry_run=True)["synced"] == [
        "PRISM.md"
    ]
    assert (folder / "PRISM.md").read_bytes() == edited
    assert "edited by hand" in agent("prism_start", pid="harbor")["rules_reminders"][0]

    forced = agent("prism_sync_bios", pid="harbor", force=True)

    assert Path(forced["copies"]["PRISM.md"]).read_bytes() == edited
    assert agent("prism_status", pid="harbor")["invariant"] == WHOLE


@pytest.mark.parametrize("own_words", [b"", b"Mine.\n"])
def test_a_sync_removes_a_persona(agent, folder, own_words):
    edit(folder / "PRISM.md", b"pid:", b"persona: Scout\npid:")
    edit(folder / "PRISM.md", b"## Offline", own_words + b"## Offline")

    agent("prism_sync_bios", pid="harbor", files="prism")

    assert b"Scout" not in (folder / "PRISM.md").read_bytes()
    assert own_words in (folder / "PRISM.md").read_bytes()


def test_a_windows_checkout_is_in_sync_as_it_is(agent, folder):
    for name in ("PRISM.md", "AGENTS.md"):
        text = (folder / name).read_bytes()
        (folder / name).write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    edit(folder / "PRISM.md", b"## Offline", b"## Offline  ")

    answer = agent("prism_sync_bios", pid="harbor")

    assert (answer["synced"], answer["blocked"]) == ([], [])
    assert b"\n" not in (folder / "CLAUDE.md").read_bytes().replace(b"\r\n", b"")


def test_only_the_file_asked_for_is_written(agent, folder):
    (folder / "CLAUDE.md").unlink()
    (folder / "PRISM.md").unlink()

    assert agent("prism_sync_bios", pid="harbor", files="claude")["synced"] == ["CLAUDE.md"]
    assert not (folder / "PRISM.md").exists()


def test_files_that_cannot_be_written_safely_are_left(agent, folder, tmp_path):
    (tmp_path / "elsewhere.md").write_text("Mine.")
    (folder / "CLAUDE.md").unlink()
    (folder / "CLAUDE.md").symlink_to(tmp_path / "elsewhere.md")
    edit(folder / "AGENTS.md", b"<!-- prism:end -->", b"Mine.")
    (folder / "PRISM.md").write_text("Mine.", encoding="utf-16")
    before = contents(folder)

    answer = agent("prism_sync_bios", pid="harbor", force=True)

    assert (sorted(answer["blocked"]), contents(folder)) == (sorted(before)[:3], before)


def test_a_claude_file_that_links_to_the_agents_file_gets_one_block(agent, root):
    folder = make_repository(root / "harbor", {"AGENTS.md": b"Mine.\n"})
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")

    assert agent("prism_clone", name="harbor")["invariant"] == WHOLE
    assert (folder / "CLAUDE.md").is_symlink()


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["a", " ", "\n", "\r\n", "\ufeff"])).map("".join))
def test_a_block_comes_and_goes_without_a_trace(text):
    block = Block("<begin>", "<end>")
    written = block.put(text, "one\ntwo")

    assert block.put(written, "one\ntwo") == written
    assert block.remove(block.put(written, "three")) == text


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md"])
def test_only_force_removes_a_hand_edit_in_a_block_and_it_keeps_a_copy(agent, remote, root, name):
    agent("prism_clone", github_repo=str(remote), private="local" in name)
    path = root / "harbor" / name
    edit(path, b"<!-- prism:end", b"Mine.\n<!-- prism:end")
    edited = path.read_bytes()

    assert agent("prism_sync_bios", pid="harbor")["blocked"] == [name]
    assert agent("prism_clone", name="harbor")["sync_result"]["blocked"] == [name]
    assert f"{name} was left" in agent("prism_destroy", pid="harbor")["warnings"][0]
    assert path.read_bytes() == edited

    agent("prism_clone", name="harbor", private="local" in name)
    copies = agent("prism_sync_bios", pid="harbor", force=True)["copies"]
    assert (Path(copies[name]).read_bytes(), b"Mine." in path.read_bytes()) == (edited, False)


def test_a_hand_edit_in_a_block_is_unsaved_work(agent, folder):
    edit(folder / "AGENTS.md", b"<!-- prism:end", b"Mine.\n<!-- prism:end")
    assert agent.refused("prism_destroy", pid="harbor", delete_dir=True).code == "unsaved_work"


def test_a_block_of_an_earlier_release_is_upgraded(agent, folder, monkeypatch):
    monkeypatch.setattr(instructions, "template", lambda name: Document({}, "Newer words."))

    assert agent("prism_sync_bios", pid="harbor")["synced"] == ["CLAUDE.md", "AGENTS.md"]
    assert b"Newer words." in (folder / "AGENTS.md").read_bytes()
