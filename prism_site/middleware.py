from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port

from prism_host import __version__
from prism_host.protocol import limits
from prism_host.protocol.errors import ForbiddenError, InvalidError, PrismError
from prism_host.protocol.headers import VERSION_HEADER, require_compatible
from prism_site.http.responses import View, error_response

# django-unfold needs `eval` for Alpine.js, and inline styles. No inline script runs.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


def refuse_foreign_requests(get_response: View) -> View:
    """Turns away other sites' pages and rebound DNS names, before any body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            _check(request)
        except PrismError as error:
            return error_response(error)
        return get_response(request)

    return middleware


def exchange_versions(get_response: View) -> View:
    """Tells every client this server's version, and refuses one that would be misunderstood."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            require_compatible(
                client=request.headers.get(VERSION_HEADER) or __version__, server=__version__
            )
        except PrismError as error:
            response = error_response(error)
        else:
            response = get_response(request)
        response[VERSION_HEADER] = __version__
        return response

    return middleware


def require_tls(get_response: View) -> View:
    """With PRISM_REQUIRE_TLS, plain HTTP is for loopback alone.

    Django's own redirect cannot spare loopback, and would hide that a token was sent in the clear.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if not settings.PRISM_REQUIRE_TLS or request.is_secure() or request.path == "/healthz":
            return get_response(request)
        if split_domain_port(request.get_host())[0] not in settings.LOOPBACK_HOSTS:
            return error_response(
                ForbiddenError(
                    "tls_required",
                    "This server takes plain HTTP only on loopback.",
                    "Use its https address. The proxy must send `X-Forwarded-Proto: https`.",
                )
            )
        response = get_response(request)
        # Not every browser sends a secure cookie back to loopback.
        for cookie in response.cookies.values():
            cookie["secure"] = ""
        return response

    return middleware


def confine_review_pages(get_response: View) -> View:
    """A second line of defence: the review UI loads and sends nothing but to this server."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.path.startswith("/admin/"):
            response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        return response

    return middleware


def refuse_nul_in_forms(get_response: View) -> View:
    """Checks the review UI's fields, as `Arguments` does a verb's."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/admin/"):
            for name, values in request.POST.lists():
                if "\0" in "".join(values):
                    message = f"The field {name[:80]!r} holds a NUL byte."
                    return error_response(InvalidError("invalid_text", message, "Remove it."))
        return get_response(request)

    return middleware


def _check(request: HttpRequest) -> None:
    try:
        host = request.get_host()
    except DisallowedHost:
        raise InvalidError(
            "host_not_allowed",
            "This server does not answer to that host name.",
            "Add the name to PRISM_ALLOWED_HOSTS on the server.",
        ) from None
    if request.headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
        raise ForbiddenError(
            "origin_not_allowed",
            "Requests from another site's pages are refused.",
            "Call Prism from a program, or from its own pages.",
        )
    if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
        raise InvalidError("invalid_text", "The address holds a NUL byte.", "Remove it.")
    if (length := request.headers.get("Content-Length", "")).isdecimal():
        limits.REQUEST_BYTES.check(int(length))
