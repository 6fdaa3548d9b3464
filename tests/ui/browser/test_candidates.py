import pytest
from playwright.sync_api import expect

SERVICES = ("Alder", "Birch", "Cedar")


@pytest.fixture
def urls(call, pid, settle):
    """Three services, each said to have moved. Gives their present addresses."""
    for name in SERVICES:
        props = {"key": name.lower(), "name": name, "url": f"https://old.example/{name}"}
        call("prism_entity", pid=pid, type_name="Component", initial_props=props)
    for name in SERVICES:
        call(
            "prism_remember",
            pid=pid,
            text=f"Good news. {name} moved to https://new.example/{name}.",
        )
        settle(pid)
    return lambda: [
        call("prism_history", pid=pid, entity_uuid=name)["state"]["props"]["url"]
        for name in SERVICES
    ]


def test_facts_are_promoted_rejected_and_edited_by_keyboard(page, pid, urls):
    page.goto(f"trigraph/factcandidate/?project={pid}")
    first = page.locator(".item.is-current")
    expect(first.locator("mark")).to_have_text("Alder moved to https://new.example/Alder.")
    expect(first.locator(".comparison p")).to_have_text(
        ["https://old.example/Alder", "https://new.example/Alder"]
    )

    # As fast as keys can come: none waits for the server.
    page.keyboard.type("prehttps://typed.example/prx\n")

    expect(page.get_by_text("Nothing waits in this project")).to_be_visible()
    assert urls() == [
        "https://new.example/Alder",
        "https://old.example/Birch",
        "https://typed.example/prx",
    ]


def test_a_selection_is_decided_at_once(page, pid, urls):
    page.goto(f"trigraph/factcandidate/?project={pid}")

    page.keyboard.type("xjjxp")

    expect(page.locator(".toast")).to_have_text("Promoted: 2 items")
    expect(page.locator(".item.is-current h2")).to_have_text("Birch")
    assert [url.startswith("https://new") for url in urls()] == [True, False, True]


def test_a_refused_item_comes_back_with_its_edits(page, pid, urls):
    page.goto(f"trigraph/factcandidate/?project={pid}")
    since = page.locator(".item", has_text="Alder").get_by_label("True since")

    page.keyboard.press("e")
    since.fill("last spring")
    page.keyboard.press("Enter")

    expect(page.locator(".toast.error")).to_contain_text("ISO 8601")
    expect(since).to_be_visible()
    expect(since).to_have_value("last spring")
