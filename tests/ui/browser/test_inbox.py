from playwright.sync_api import expect

FOR_PROJECT = "{name} should retry a webhook five times"
PERSONAL = "I like tabs that are four spaces wide"
NOISE = "Buy more oolong for the office"


def test_three_captures_go_to_a_project_to_personal_notes_and_away(page, call, pid):
    for_project = FOR_PROJECT.format(name=call("prism_status", pid=pid)["name"])
    page.goto("inbox/inboxitem/")
    page.keyboard.press("c")
    for text in (for_project, PERSONAL, NOISE):
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
    item = {text: page.locator(".item", has_text=text) for text in (for_project, PERSONAL, NOISE)}
    expect(item[NOISE]).to_be_visible()
    expect(item[for_project].get_by_label("Project")).to_have_value(pid)

    item[for_project].get_by_role("button", name="To project").click()
    expect(item[PERSONAL]).to_be_focused()
    page.keyboard.type("nd")
    expect(item[NOISE]).to_have_count(0)

    def places_of(text, **scope):
        page.goto("recall/")
        page.get_by_label("Query").fill(text)
        with page.expect_navigation():
            if scope:
                page.get_by_label("Project").select_option(**scope)
            else:
                page.keyboard.press("Enter")
        return [hit.split(" · ")[0].splitlines()[-1] for hit in hits(page, text)]

    assert places_of(for_project) == [for_project.split()[0]]
    assert places_of(PERSONAL) == ["Personal notes"]
    assert places_of(NOISE) == []
    assert places_of(NOISE, label="Inbox") == []


def hits(page, text):
    expect(page.locator(".hit, .empty-state").first).to_be_visible()
    return page.locator(".hit", has_text=text).all_inner_texts()


def test_a_refused_capture_stays_in_its_box(page):
    page.goto("inbox/inboxitem/")
    text = "long " * 220_000
    page.get_by_label("Capture").evaluate("(box, text) => box.value = text", text)

    page.get_by_role("button", name="Capture").click()

    expect(page.locator(".toast.error")).to_contain_text("limit")
    assert page.get_by_label("Capture").input_value() == text
