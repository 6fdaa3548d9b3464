"""Signing in to the review UI. There are no passwords: an operator's token opens the door."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from prism_core.caller import Caller, Role
from prism_core.models import SignInLink
from prism_core.services.audit import audit
from prism_host.protocol.errors import UnauthenticatedError
from prism_host.protocol.hashing import digest

LINK_LIFETIME = timedelta(minutes=30)
_LONGEST_USERNAME = 150


@transaction.atomic
def create_sign_in_secret(caller: Caller) -> str:
    _require_reviewer(caller)
    secret = secrets.token_urlsafe(32)
    link = SignInLink.objects.create(digest=digest(secret), username=caller.name)
    audit(caller, "sign_in_link.create", [link])
    return secret


@transaction.atomic
def redeem_sign_in_secret(secret: str) -> User:
    fresh = SignInLink.objects.filter(created_at__gt=timezone.now() - LINK_LIFETIME)
    link = fresh.select_for_update().filter(digest=digest(secret)).first()
    if link is None:
        raise UnauthenticatedError(
            "link_expired", "This sign-in link is used up or has expired.", "Run `prism open`."
        )
    link.delete()
    return user_for(Caller(link.username, Role.OPERATOR))


def user_for(caller: Caller) -> User:
    """The Django account behind an operator's browser sessions."""
    _require_reviewer(caller)
    user, _ = User.objects.get_or_create(
        username=caller.name[:_LONGEST_USERNAME], defaults={"is_staff": True, "is_superuser": True}
    )
    return user


def sign_out(name: str) -> None:
    """End the browser sessions of the operator with this name, and void their unused links."""
    SignInLink.objects.filter(username=name).delete()
    # A session holds a hash of the password, so a new unusable one ends them all.
    User.objects.filter(username=name[:_LONGEST_USERNAME]).update(password=make_password(None))


def delete_expired() -> None:
    SignInLink.objects.filter(created_at__lt=timezone.now() - LINK_LIFETIME).delete()


def _require_reviewer(caller: Caller) -> None:
    caller.require(Role.OPERATOR, "The review UI")
    caller.require_untied("The review UI")
