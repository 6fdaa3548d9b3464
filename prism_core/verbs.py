from typing import Literal, Self
from uuid import UUID

from django.conf import settings
from django.urls import reverse

from prism_core import jobs, selectors
from prism_core.caller import Caller, Role
from prism_core.models import Token
from prism_core.registry import verb
from prism_core.schemas import JobOut, Moment, Name, Page, PageArguments, Result
from prism_core.services import sign_in, tokens
from prism_host.protocol.arguments import Arguments


class JobArguments(Arguments):
    job_id: UUID


@verb(Role.READER)
def prism_job(caller: Caller, args: JobArguments) -> JobOut:
    """Follow long work that answered with a job_id, until it has succeeded or failed."""
    return jobs.describe(caller, selectors.get_job(caller, args.job_id))


class TokenArguments(PageArguments):
    action: Literal["create", "list", "revoke"]
    name: Name | None = None
    role: Role | None = None
    pid: Name | None = None


class TokenOut(Result):
    id: UUID
    name: str
    role: Role
    pid: str | None
    created_at: Moment
    last_used_at: Moment | None
    revoked_at: Moment | None

    @classmethod
    def of(cls, token: Token, /, **extra: str) -> Self:
        return cls.model_validate(vars(token) | {"pid": token.pid or None} | extra)


class NewToken(TokenOut):
    token: str


@verb(Role.OPERATOR, toolset=None, answers_secret=True)
def prism_token(caller: Caller, args: TokenArguments) -> NewToken | Page[TokenOut]:
    """Create a token, which is shown only once; list the tokens; or revoke by name or id."""
    match args.action:
        case "create":
            token, secret = tokens.create_token(
                caller, name=args.required("name"), role=args.required("role"), project=args.pid
            )
            return NewToken.of(token, token=secret)
        case "list":
            tokens.require_token_manager(caller)
            return args.page(Token.objects.all(), TokenOut.of)
        case "revoke":
            revoked = tokens.revoke_tokens(caller, args.required("name"))
            return Page(items=[TokenOut.of(token) for token in revoked], total=len(revoked))


class Bearer(Result):
    name: str
    role: Role
    pid: str | None


@verb(Role.READER, toolset=None)
def prism_whoami(caller: Caller, args: Arguments) -> Bearer:
    """Say whose token this is, what it may do, and the one project that it is tied to, if any."""
    return Bearer(name=caller.name, role=caller.role, pid=caller.tied_to or None)


class Link(Result):
    url: str


@verb(Role.OPERATOR, toolset=None, answers_secret=True)
def prism_sign_in_link(caller: Caller, args: Arguments) -> Link:
    """Make a link that signs one browser in to the review UI, once, within 30 minutes."""
    secret = sign_in.create_sign_in_secret(caller)
    # Every start asks for a link, and these routes are loaded already.
    return Link(url=caller.base_url + reverse("sign-in-link", settings.VERB_URLCONF, [secret]))
