"""Each bad value in each search box, filter, address and form of the review UI."""

from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import quote, urlencode

import pytest
from django.contrib import admin
from django.urls import reverse

from memory.models import Record
from prism_core.services.sign_in import user_for
from tests.bad_input.calls import PLACE, assert_no_faults
from tests.bad_input.values import BAD_VALUES
from tests.fixtures import OPERATOR
from tests.site.doors import undone

TYPED = {bad.name: bad.text for bad in BAD_VALUES if len(bad.json) < 8000}
_LIST_PARAMETERS = ["q", "p", "o", "page", "project", "id__exact", "created_at__gte"]


class Form(NamedTuple):
    method: str
    action: str
    fields: dict
    buttons: list


class Page(HTMLParser):
    """Its forms, and the parameters of its links, which are the filters that it offers."""

    def __init__(self, address, html):
        super().__init__()
        self.address, self.forms, self.parameters = address, [], set(_LIST_PARAMETERS)
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        said = dict(attributes)
        if tag == "form":
            action = said.get("action") or self.address
            self.forms.append(Form(said.get("method", "get").lower(), action, {}, []))
        elif tag == "a" and said.get("href", "").startswith("?"):
            self.parameters |= {pair.partition("=")[0] for pair in said["href"][1:].split("&")}
        elif tag == "button" and said.get("name"):
            self.forms[-1].buttons.append({said["name"]: said.get("value", "")})
        elif tag in ("input", "select", "textarea") and said.get("name") and self.forms:
            self.forms[-1].fields[said["name"]] = said.get("value") or ""


@pytest.fixture
def browser(door, client):
    client.force_login(user_for(OPERATOR))
    client.raise_request_exception = False
    return client


@pytest.fixture
def pages(browser):
    addresses = {reverse("recall"), reverse("sign-in"), reverse("admin:projects_project_add")}
    addresses.add(reverse("admin:memory_record_change", args=[Record.objects.first().pk]) + "?edit")
    for model, listing in admin.site._registry.items():
        addresses.add(listing.list_url)
        if listing.add_label:
            addresses.add(f"{listing.list_url}add/")
        if listing.detail_template:
            addresses.add(f"{listing.list_url}{model.objects.first().pk}/change/")
    return [Page(each, browser.get(each).content.decode()) for each in sorted(addresses)]


def requests_to(page, folder):
    """Each as its kind of place, and the method, address and fields that put a value there."""
    for name, text in TYPED.items():
        if not page.address.endswith(("/change/", "?edit")):
            in_path = quote(text, safe="", errors="surrogatepass")
            yield "id", name, "get", f"{page.address}{in_path}/change/", {}
        for parameter in sorted(page.parameters):
            yield "parameter", name, "get", page.address, {parameter: text}
        for form in page.forms:
            fields = {
                field: str(folder / "origin") if is_place(field) else value or "words"
                for field, value in form.fields.items()
            }
            for button in form.buttons or [{}]:
                for field in fields.keys() - {"csrfmiddlewaretoken"}:
                    typed = f"{folder}/{text}" if is_place(field) else text
                    yield (
                        form.method,
                        name,
                        form.method,
                        form.action,
                        fields | {field: typed} | button,
                    )


def is_place(field):
    return PLACE.fullmatch(field.rpartition("-")[2])


def test_no_page_breaks(door, browser, pages, chosen):
    def fault(method, address, fields):
        encoded = urlencode(fields, errors="surrogatepass")
        with undone():
            if method == "get":
                response = browser.get(f"{address}?{encoded}")
            else:
                response = browser.post(address, encoded, "application/x-www-form-urlencoded")
            return repr(response.exc_info)[:200] if response.status_code >= 500 else None

    cases = [
        (page.address, *request)
        for page in pages
        for request in sorted(requests_to(page, door.folder), key=str)
        if not request[3].endswith("/logout/")
    ]
    with_nul = [case for case in cases if case[1:3] == ("post", "NUL")]
    some = [*chosen(cases, lambda case: case[2]), *chosen(with_nul, lambda case: case[0])]
    assert_no_faults(
        (f"{name} in {address[:70]} {[k for k, v in fields.items() if TYPED[name] in v]}", found)
        for _, _, name, method, address, fields in some
        if (found := fault(method, address, fields))
    )
