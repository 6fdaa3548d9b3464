import json

import pytest
from playwright.sync_api import expect

from tests.support.git import commit, git


@pytest.fixture(scope="module")
def demo(server):
    loaded = server.prism("demo", "--json")
    assert loaded.returncode == 0, loaded.stdout
    return json.loads(loaded.stdout)


def test_a_token_signs_a_browser_in(browser, server):
    with browser.new_context() as stranger:
        page = stranger.new_page()
        page.goto(f"{server.url}/admin/recall/")
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("does not know that token")

        page.get_by_label("Token").fill(server.operator_token)
        page.keyboard.press("Enter")

        expect(page.get_by_role("heading", level=1)).to_have_text("Recall")


def test_the_api_docs_list_the_verbs(page, server):
    page.goto(f"{server.url}/api/docs/")
    expect(page.get_by_text("/api/v1/verbs/semantic_recall")).to_be_visible()


def test_a_search_as_of_the_past_gives_the_facts_of_then(page, demo):
    page.goto(f"projects/project/{demo['pid']}/change/")
    page.get_by_label("Query").fill(demo["question"])
    page.keyboard.press("Enter")
    titles = (page.locator("h3", has_text=each) for each in ("First deployment", "One domain"))
    old, new = (page.locator(".hit", has=title) for title in titles)
    expect(page.locator(".resolved").first).to_contain_text("https://api.ferry.example")
    expect(old.locator(".badge")).to_have_text("historical")
    expect(new).to_contain_text("graph")

    page.get_by_label("As of").fill(demo["as_of"])
    page.keyboard.press("Enter")

    expect(page.locator(".resolved").first).to_contain_text("https://tickets.ferry.example")
    expect(old.locator(".badge")).to_have_text("current")
    expect(new.locator(".badge")).to_have_text("future")


def test_the_neighbourhood_can_be_clicked_through(page, demo):
    page.goto(f"trigraph/entity/?project={demo['pid']}&q=ticketbox")
    with page.expect_navigation():
        page.get_by_role("link", name="Gangway").click()

    with page.expect_navigation():
        page.locator(".neighbourhood a", has_text="Payments").locator("g").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Payments")
    page.keyboard.type("gi")
    expect(page.get_by_role("heading", level=1)).to_have_text("Inbox")


def test_a_clone_is_followed_to_its_end_and_a_broken_project_repaired(page, server, tmp_path):
    git(tmp_path, "init", "-q", "sextant")
    commit(tmp_path / "sextant")
    page.goto("projects/project/add/")
    page.get_by_label("Git address").fill(str(tmp_path / "sextant"))
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Open the project").click()
    expect(page.locator(".checks .good")).to_have_count(5)

    instructions = server.project_root / "sextant" / "PRISM.md"
    instructions.unlink()
    page.reload()
    expect(page.locator(".checks .bad")).to_contain_text("Instructions")
    page.get_by_role("button", name="Repair").click()

    expect(page.locator(".checks .good")).to_have_count(5)
    assert instructions.exists()
