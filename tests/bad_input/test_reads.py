"""Each bad value in each filter and id of the REST reads, and in each header."""

from dataclasses import fields
from itertools import product
from urllib.parse import quote

from prism_core.schemas import PageArguments
from prism_host.protocol import headers
from prism_site.urls import reads
from tests.bad_input.calls import assert_no_faults, fault_in
from tests.bad_input.values import BAD_VALUES
from tests.site.doors import undone

# Servers refuse a longer address or header themselves.
TEXTS = {
    bad.name: quote(bad.text, safe="", errors="surrogatepass")
    for bad in BAD_VALUES
    if len(bad.json) < 8000
}
HEADERS = [
    *(value for name, value in vars(headers).items() if name.endswith("_HEADER")),
    *headers.Origin(*"a" * len(fields(headers.Origin))).as_headers(),
    *("Authorization", "Accept", "Content-Type", "Origin"),
]


def addresses():
    for route, view, _ in reads.registry:
        backend = view.filter_backends[0]()
        filters = backend.get_filterset_class(view, view.queryset).base_filters
        for name, text in TEXTS.items():
            yield (route, name), f"/api/v1/{route}/{text}/"
            for field in [*filters, *PageArguments.model_fields]:
                kind = type(filters.get(field)).__name__
                yield (kind, name), f"/api/v1/{route}/?{field}={text}"


def test_every_filter_id_and_header_is_answered_clearly(door, chosen):
    def write_with(header, name):
        todo = {"action": "add", "pid": door.world["pid"], "text": "Words"}
        with undone():
            return door.client.post(
                "/api/v1/verbs/prism_todo", todo, "application/json", headers={header: TEXTS[name]}
            )

    in_addresses = [
        (f"{name} in {address[:50]}", fault_in(door.client.get(address)))
        for (_, name), address in chosen(addresses(), key=lambda case: case[0])
    ]
    in_headers = [
        (f"{name} in {header}", fault_in(write_with(header, name)))
        for header, name in chosen(product(HEADERS, TEXTS), key=lambda case: case[1])
    ]
    assert_no_faults(in_addresses + in_headers)
