from playwright.sync_api import expect

NOTES = {
    "Redis": ("The job queue runs on Redis.", "We moved the job queue from Redis to RabbitMQ."),
    "8080": ("The API listens on port 8080.", "The API listens on port 9090."),
    "noon": ("Lunch is at noon on Fridays.", "On Fridays, lunch is at noon."),
}


def test_pairs_are_settled_and_a_choice_is_undone_from_the_keyboard(page, call, pid):
    ids = {
        word: [call("prism_remember", pid=pid, text=text)["id"] for text in texts]
        for word, texts in NOTES.items()
    }

    def statuses(word):
        return [call("prism_record", action="get", id=each)["status"] for each in ids[word]]

    def press(key, word):
        item = page.locator(".item", has_text=word)
        item.focus()
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.keyboard.press(key)
        expect(item).to_have_count(0)

    page.goto(f"memory/pair/?project={pid}")
    for key, word in zip("rbs", NOTES, strict=True):
        press(key, word)
    assert list(map(statuses, NOTES)) == [
        ["superseded", "active"],
        ["active", "active"],
        ["active", "retired"],
    ]

    # The items are there before the script that hears the keys.
    with page.expect_navigation():
        page.get_by_role("link", name="Decided").click()
    press("u", "Redis")
    page.goto(f"memory/pair/?project={pid}")
    expect(page.locator(".item")).to_have_count(1)
    assert statuses("Redis") == ["active", "active"]
