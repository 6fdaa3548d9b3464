"""The way into the review UI: a one-time link, or an operator's token."""

from django.contrib import admin, auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from prism_core.caller import Caller, Role
from prism_core.services import sign_in, tokens
from prism_host.protocol.errors import PrismError


@never_cache
@require_GET
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        auth.login(request, sign_in.redeem_sign_in_secret(secret))
    except PrismError as error:
        if not request.user.is_authenticated:
            return _page(request, error)
    return _onwards(request)


@never_cache
def enter_token(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    try:
        token = tokens.authenticate_token(request.POST.get("token", "").strip())
        auth.login(request, sign_in.user_for(Caller(token.name, Role(token.role), token.pid)))
    except PrismError as error:
        return _page(request, error)
    return _onwards(request)


def _page(request: HttpRequest, error: PrismError | None = None) -> HttpResponse:
    context = admin.site.each_context(request) | {"title": "Sign in", "error": error}
    return render(request, "sign_in.html", context, status=error.status if error else 200)


def _onwards(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    is_local = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return redirect(wanted if is_local else "admin:index")
