"""The two ways in. Each makes one attempt at a call, and raises `CallError` if it fails."""

from contextlib import contextmanager

import httpx

from tests.support.bridge import bridge

DROPPED = "connection_dropped"
# What docs/operations.md says that a client may meet. All can be retried.
OUTAGES = {DROPPED, "database_unavailable", "server_unreachable", "server_timeout", "spool_busy"}


class CallError(Exception):
    def __init__(self, code, message=""):
        super().__init__(f"{code} {message}")
        self.code = code


@contextmanager
def rest_door(server, token):
    def attempt(verb, arguments):
        try:
            response = http.post(verb, json=arguments)
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
            raise CallError(DROPPED) from None
        if response.status_code == 200:
            return response.json()
        if response.status_code == 503:
            raise CallError(response.json()["error"]["code"], response.text)
        raise CallError(f"status_{response.status_code}", response.text[:300])

    with httpx.Client(
        base_url=f"{server.url}/api/v1/verbs/",
        headers={"Authorization": f"Bearer {token}"},
        timeout=300,
        trust_env=False,
        verify=False,
    ) as http:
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
