"""A draft's way from an editor to the person, and back."""

from playwright.sync_api import expect

from tests.support.bridge import bridge


def test_an_agent_loads_its_draft_only_once_it_is_approved(page, server, pid):
    spec = {"content": "# Export\n\nAs CSV.", "metadata": {"doc_type": "spec", "slug": "export"}}
    with bridge(server, "--tools", "kit") as editor:
        draft = editor.call("inject_to_rag", pid=pid, **spec)["id"]
        assert draft not in str(editor.call("load_context", pid=pid))

        page.goto(f"memory/document/?project={pid}")
        expect(page.locator(".item.is-current")).to_contain_text("As CSV.")
        page.keyboard.press("p")
        expect(page.locator(".toast")).to_contain_text("Approved")

        assert draft in str(editor.call("load_context", pid=pid))
