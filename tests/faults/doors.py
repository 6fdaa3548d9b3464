"""The ways in. Each makes one attempt at a call, and raises `CallError` if it fails."""

from contextlib import contextmanager

import httpx

from tests.support.bridge import bridge

DROPPED = "connection_dropped"
# What docs/operations.md says that a client may meet. All can be retried.
OUTAGES = {DROPPED, "database_unavailable", "server_unreachable", "server_timeout", "spool_busy"}
# The answer to a retry, once a record that the first answer named has been forgotten.
DONE = "already_done"


class CallError(Exception):
    def __init__(self, code, message=""):
        super().__init__(f"{code} {message}")
        self.code = code


@contextmanager
def rest_door(server, token):
    def attempt(verb, arguments):
        return _request(http, "POST", verb, json=arguments).json()

    with _http(f"{server.url}/api/v1/verbs/", {"Authorization": f"Bearer {token}"}) as http:
        yield attempt


@contextmanager
def browser_door(server):
    """Signed in as the operator. It shows a page, or posts a form and says where that leads."""

    def attempt(page, form=None):
        if form is None:
            return {"html": _request(http, "GET", page).text}
        csrf = next(value for name, value in http.cookies.items() if "csrf" in name)
        response = _request(http, "POST", page, data=form, headers={"X-CSRFToken": csrf})
        return {"next": response.headers.get("Location", "").removeprefix("/admin/")}

    with _http(f"{server.url}/admin/", {}) as http:
        attempt("login/")
        attempt("login/", {"token": server.operator_token})
        yield attempt


@contextmanager
def bridge_door(server, name):
    def attempt(verb, arguments):
        result = editor.begin(verb, **arguments).result()
        if result.isError:
            error = result.structuredContent["error"]
            raise CallError(error["code"], error["message"])
        return result.structuredContent

    with bridge(server, "--tools", "all", name=name) as editor:
        yield attempt


def _http(url, headers):
    return httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False, verify=False)


def _request(http, method, path, **content):
    try:
        response = http.request(method, path, **content)
    except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
        raise CallError(DROPPED) from None
    if response.status_code == 503:
        raise CallError(response.json()["error"]["code"], response.text)
    if response.is_error or "/login/" in response.headers.get("Location", ""):
        raise CallError(f"status_{response.status_code}", response.text[:300])
    return response
