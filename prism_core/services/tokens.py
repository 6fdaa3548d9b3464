import secrets
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from prism_core import hooks
from prism_core.caller import Caller, Role
from prism_core.models import Token
from prism_core.prepared import prepared
from prism_core.services.audit import audit
from prism_core.services.sign_in import sign_out
from prism_host.local.files import write_atomically
from prism_host.protocol.errors import NotFoundError, UnauthenticatedError
from prism_host.protocol.hashing import digest

# Noting every use would turn each read into a write.
_USE_NOTED_EVERY = timedelta(minutes=10)


@transaction.atomic
def create_token(
    caller: Caller, *, name: str, role: Role, project: str | None = None
) -> tuple[Token, str]:
    """Returns the token and its secret, which is not stored and cannot be shown again."""
    require_token_manager(caller)
    pid = hooks.resolve_pid(caller, project)[0] if project else ""
    secret = f"prism_{secrets.token_hex(24)}"
    token = Token.objects.create(name=name, role=role, pid=pid, digest=digest(secret))
    audit(caller, "token.create", [token], pid)
    return token, secret


@transaction.atomic
def revoke_tokens(caller: Caller, name_or_id: str) -> list[Token]:
    """Revoke one token by its id, or every token that has this name."""
    require_token_manager(caller)
    named = Q(name=name_or_id)
    with suppress(ValueError):
        named |= Q(id=UUID(name_or_id))
    tokens = list(Token.objects.filter(named))
    if not tokens:
        raise NotFoundError(
            "token_not_found", f"No token is called {name_or_id!r}.", "See `prism token list`."
        )
    for token in tokens:
        if token.role == Role.OPERATOR and not token.revoked_at:
            sign_out(token.name)
        token.revoked_at = token.revoked_at or timezone.now()
    Token.objects.bulk_update(tokens, ["revoked_at"])
    audit(caller, "token.revoke", tokens)
    if any(map(is_servers_own, tokens)):
        transaction.on_commit(provide_operator_token)
    return tokens


def is_servers_own(token: Token) -> bool:
    """Whether it is the one that the `prism` command uses on the server's machine."""
    return token.digest == digest(_own_secret())


def provide_operator_token() -> None:
    """Whoever has the server's home can always get in, so a revoked token there is replaced."""
    try:
        authenticate_token(_own_secret())
    except UnauthenticatedError:
        _, secret = create_token(Caller.on_server(), name="operator", role=Role.OPERATOR)
        write_atomically(settings.PRISM_HOME.operator_token_file, secret.encode(), private=True)


def authenticate_token(secret: str) -> Token:
    token = next(iter(_tokens_with(hashed=digest(secret))), None)
    if token is None:
        raise UnauthenticatedError(
            "invalid_token",
            "This server does not know that token.",
            "Make one on the server with `prism token create NAME --role agent`.",
        )
    if token.revoked_at:
        raise UnauthenticatedError(
            "token_revoked",
            f"The token {token.name!r} was revoked.",
            "Make a new one on the server with `prism token create NAME --role agent`.",
        )
    now = timezone.now()
    if not token.last_used_at or now - token.last_used_at > _USE_NOTED_EVERY:
        Token.objects.filter(id=token.id).update(last_used_at=now)
    return token


def require_token_manager(caller: Caller) -> None:
    caller.require(Role.OPERATOR, "Managing tokens")
    caller.require_untied("Managing tokens")


def _own_secret() -> str:
    with suppress(FileNotFoundError):
        return str(settings.PRISM_HOME.operator_token_file.read_text().strip())
    return ""


@prepared
def _tokens_with(*, hashed: str) -> QuerySet[Token]:
    return Token.objects.filter(digest=hashed)
