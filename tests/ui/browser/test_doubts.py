"""Settling doubts by key, with the change beside each record."""

import pytest
from playwright.sync_api import expect

from tests.code.repository import Repository

NOTES = ["MAX_RETRIES is 5.", "POOL_SIZE is 20.", "BATCH_SIZE is 50.", "PAGE_SIZE is 70."]


@pytest.fixture
def notes(page, server, call, pid):
    """Four doubted notes in their queue. Gives their ids as it lists them, newest first."""
    repo = Repository.new(server.project_root / pid)
    code = "MAX_RETRIES = 5\nPOOL_SIZE = 20\nBATCH_SIZE = 50\nPAGE_SIZE = 70\n"
    repo.commit({"PRISM.md": f"---\npid: {pid}\n---\n", "net.py": code})
    ids = [call("prism_remember", pid=pid, text=text)["id"] for text in NOTES]
    repo.commit({"net.py": code.replace("\n", "1\n")})
    for command in (["clone", "."], ["verify"]):
        assert server.prism(*command, cwd=repo.top).returncode == 0
    page.goto(f"memory/anchors/?project={pid}")
    expect(page.locator(".item.is-current")).to_contain_text("PAGE_SIZE is now 701")
    return ids[::-1]


def test_each_doubt_is_settled_with_a_key(page, call, pid, notes):
    expect(page.locator(".item.is-current")).to_contain_text("PAGE_SIZE = 701")
    for keys, left in (("c", 3), ("r", 2), ("sNOTE-4\n", 1), ("eNow wrong: \n", 0)):
        page.keyboard.type(keys)
        expect(page.locator(".item")).to_have_count(left)

    confirmed, retired, replaced, corrected = (
        call("prism_record", action="get", id=f"NOTE-{number}", pid=pid) for number in (4, 3, 2, 1)
    )
    assert (confirmed["id"], confirmed["status"]) == (notes[0], "active")
    assert "doubts" not in confirmed
    assert retired["status"] == "retired"
    assert replaced["superseded_by"] == notes[0]
    assert "Now wrong:" in corrected["text"]
    assert "MAX_RETRIES is 5." in corrected["text"]
