"""Turns a request into a `Caller`, which REST views then find in `request.auth`."""

import time
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest
from rest_framework import authentication, permissions
from rest_framework.request import Request

from prism_core.caller import Caller, Role
from prism_core.models import Token
from prism_core.services.tokens import authenticate_token
from prism_host.protocol.errors import RateLimitedError, UnauthenticatedError
from prism_host.protocol.headers import AUTHOR_HEADER, ROLE_LIMIT_HEADER, Origin, decode_header


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = authenticate_token(secret.strip())
        _count_request(token)
        name, role = token.name, Role(token.role)
        if role is Role.OPERATOR and not token.pid:
            name = decode_header(request.headers.get(AUTHOR_HEADER, "")) or name
        if (limit := request.headers.get(ROLE_LIMIT_HEADER)) in list(Role):
            role = min(role, Role(limit), key=lambda each: each.rank)
        origin = Origin.from_headers(request.headers)
        return None, Caller(name, role, token.pid, origin, base_url=_base_url(request))


class BrowserAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Caller] | None:
        user, _ = super().authenticate(request) or (None, None)
        # Django's own request, since asking this one for its user would authenticate again.
        return (user, reviewer(request._request)) if user and user.is_staff else None


class HasCaller(permissions.BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return bool(caller_of(request))


def caller_of(request: Request) -> Caller:
    if isinstance(request.auth, Caller):
        return request.auth
    raise UnauthenticatedError(
        "token_required",
        "This request carries no token.",
        "Send `Authorization: Bearer TOKEN`. `prism token create NAME --role agent` makes one.",
    )


def reviewer(request: HttpRequest) -> Caller:
    """The person signed in to the review UI, who is always an operator."""
    return Caller(request.user.get_username(), Role.OPERATOR, base_url=_base_url(request))


def _base_url(request: HttpRequest) -> str:
    return f"{request.scheme}://{request.get_host()}"


def _count_request(token: Token) -> None:
    # DRF's throttles keep a timestamp for each request, which is slow at this rate.
    key = f"requests:{token.id}:{int(time.time() // 60)}"
    cache.add(key, 0, timeout=120)
    if cache.incr(key) > settings.PRISM_RATE_LIMIT:
        raise RateLimitedError(
            "rate_limited",
            f"This token is over the limit of {settings.PRISM_RATE_LIMIT:,} requests a minute.",
            "Wait a minute, or raise PRISM_RATE_LIMIT on the server.",
        )
