"""A real Chromium, signed in to the shared server."""

import os
import shutil
import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from prism_host.client.http import Access, Client
from tests.support.live_server import WAIT_SECONDS, eventually

expect.set_options(timeout=WAIT_SECONDS * 1000)


# Not for the whole session: while Playwright's event loop runs, Django refuses to make queries.
@pytest.fixture(scope="package")
def browser():
    # The first has no window of its own to draw, and needs far less processor time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("There is no Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="package")
def call(server):
    """Calls a verb on the shared server, as its operator."""
    with Client(Access(server.url, server.operator_token), folder=server.project_root) as client:
        yield lambda verb, **arguments: client.call(verb, arguments)


@pytest.fixture(scope="package")
def signed_in(browser, server, call):
    context = browser.new_context(base_url=f"{server.url}/admin/")
    context.set_default_timeout(WAIT_SECONDS * 1000)
    context.request.get(call("prism_sign_in_link")["url"])
    return context


@pytest.fixture
def page(signed_in):
    """Fails its test if a script throws, a dialog opens, or anything is blocked or not found."""
    page = signed_in.new_page()
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(f"a dialog: {dialog.type}"), dialog.accept()))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def pid(call):
    return call("prism_create", name=f"app-{uuid.uuid4().hex[:8]}")["pid"]


@pytest.fixture
def settle(call):
    """Waits until a project's records have been indexed and read."""
    return lambda pid: eventually(lambda: not call("prism_status", pid=pid)["pending_index"])
