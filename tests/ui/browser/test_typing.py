"""What a person types in a queue stays text, and stays where it is."""

import pytest
from playwright.sync_api import expect

from tests.support.live_server import eventually

REASON = "prefer a proper export, par exemple"


@pytest.fixture
def drafts(page, call, pid):
    """Three drafts in their queue. Gives their ids."""
    ids = [
        call(
            "inject_to_rag",
            pid=pid,
            content=f"# {slug}\n\nOrders are exported as {slug}.",
            metadata={"doc_type": "spec", "slug": slug},
        )["id"]
        for slug in ("csv", "parquet", "avro")
    ]
    # A page's first route must precede its loading, or Chromium may let the next request past.
    page.route("**/no-such-page", lambda route: route.abort())
    page.goto(f"memory/document/?project={pid}")
    expect(page.locator(".item.is-current")).to_be_visible()
    return ids


@pytest.fixture
def statuses(call, drafts):
    return lambda: [call("prism_record", action="get", id=each)["status"] for each in drafts]


@pytest.fixture
def held(page):
    """The queue's POSTs, each of which waits until the test lets it go."""
    routes = []
    page.route(
        lambda url: "/admin/" in url,
        lambda route: routes.append(route) if route.request.method == "POST" else route.fallback(),
    )
    return routes


def reason(page, draft):
    return page.locator(f"#item-{draft}").get_by_label("Reason")


def test_enter_in_a_reason_rejects_and_in_an_empty_one_does_nothing(page, pid, statuses):
    page.keyboard.type(f"e\n{REASON}\n")

    expect(page.locator(".toast")).to_contain_text("Rejected")
    assert statuses() == ["rejected", "draft", "draft"]
    page.get_by_role("link", name="Decided").click()
    expect(page.locator(".item")).to_contain_text(REASON)


@pytest.mark.parametrize("typed_first", [0, 7])
def test_an_answer_leaves_typing_alone(page, drafts, statuses, held, typed_first):
    page.keyboard.type(f"pe{REASON[:typed_first]}")
    eventually(lambda: page.wait_for_timeout(10) or held)
    held[0].fallback()
    expect(page.locator(".toast")).to_contain_text("Approved")

    page.keyboard.type(REASON[typed_first:])

    expect(reason(page, drafts[1])).to_have_value(REASON)
    assert (len(held), statuses()) == (1, ["active", "draft", "draft"])


def test_a_failure_leaves_typing_alone(page, drafts, held):
    page.keyboard.type("pe")
    eventually(lambda: page.wait_for_timeout(10) or held)
    held[0].fulfill(content_type="text/html", body='<p class="sign-in">')
    expect(page.locator(".toast.error")).to_contain_text("signed out")

    page.keyboard.type(REASON)

    expect(reason(page, drafts[1])).to_have_value(REASON)
    expect(page.locator(".item:visible")).to_have_count(3)


def test_reasons_outlast_answers_and_decisions_made_elsewhere(page, call, drafts, statuses):
    reason(page, drafts[1]).fill("too slow")
    reason(page, drafts[2]).fill("too new")
    call("prism_review_drafts", action="reject", id=drafts[2])

    page.locator(f"#item-{drafts[0]}").get_by_role("button", name="Approve").click()

    expect(page.locator(".toast")).to_contain_text("Approved")
    expect(reason(page, drafts[1])).to_have_value("too slow")
    expect(reason(page, drafts[2])).to_have_value("too new")


def test_typing_is_no_shortcut_beside_a_selection_or_after_g(page, drafts, statuses):
    page.keyboard.type(f"xe{REASON}")
    expect(reason(page, drafts[0])).to_have_value(REASON)

    page.keyboard.press("Escape")
    page.keyboard.press("g")
    reason(page, drafts[1]).click()
    page.keyboard.type(REASON)

    expect(reason(page, drafts[1])).to_have_value(REASON)
    assert statuses() == ["draft"] * 3


def test_a_query_typed_before_its_page_has_loaded_decides_nothing(page, drafts, held):
    # A 204 leaves the browser on the page that it has.
    page.route("**/recall/", lambda route: route.fulfill(status=204))

    page.keyboard.type("/prod")

    expect(page.locator(".item:visible")).to_have_count(3)
    assert not held
