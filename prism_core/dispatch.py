"""The one way from any interface to a verb: parse, check the role, run, answer."""

import logging
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.database import OUTAGES, refusal_in
from prism_core.models import Job
from prism_core.registry import Verb, get_verb
from prism_core.services import receipts
from prism_host.protocol.arguments import Arguments, CallOptions, JsonObject
from prism_host.protocol.errors import PrismError, UnavailableError, internal_error

logger = logging.getLogger(__name__)


def call_verb(caller: Caller, name: str, raw: object) -> JsonObject:
    """Times without an offset are read, and all times are answered, in the caller's zone."""
    with timezone.override(caller.time_zone):
        return _call(caller, name, raw)


def _call(caller: Caller, name: str, raw: object) -> JsonObject:
    verb = get_verb(name)
    caller.require(verb.roles[0], name)
    options, own = CallOptions.split(raw)
    arguments = verb.arguments.parse(own)
    role = verb.role_for(arguments)
    caller.require(role, f"This action of {name}")
    if verb.head_start:
        verb.head_start(arguments)

    if role is Role.READER:
        answer = _run(caller, verb, arguments)
    else:
        answer = _write(replace(caller, request_id=options.request_id or ""), verb, arguments)

    if verb.is_long and answer.keys() == {"job_id"}:
        return jobs.await_answer(caller, answer["job_id"], options.wait)
    return answer


@dataclass(frozen=True)
class InProcessServer:
    """Lets the host's file and git work run in a job, calling verbs as it would over HTTP."""

    caller: Caller

    def call(self, verb: str, arguments: JsonObject) -> JsonObject:
        return call_verb(self.caller, verb, arguments)


def as_prism_error(error: Exception) -> PrismError:
    """What a client may be told about any exception."""
    if isinstance(error, PrismError):
        return error
    if refusal := refusal_in(error):
        return refusal
    logger.error("A call failed", exc_info=error)
    if isinstance(error, OUTAGES):
        return UnavailableError(
            "database_unavailable",
            "The database did not answer.",
            "Try again in a moment, with the same request_id. `prism doctor` checks the services.",
        )
    return internal_error()


@transaction.atomic
def _write(caller: Caller, verb: Verb, arguments: Arguments) -> JsonObject:
    if not caller.request_id:
        return _run(caller, verb, arguments)
    request = verb.name + arguments.model_dump_json()
    return receipts.answer_once(
        caller, request, lambda: _run(caller, verb, arguments), keep=not verb.answers_secret
    )


def _run(caller: Caller, verb: Verb, arguments: Arguments) -> JsonObject:
    outcome = verb.function(caller, arguments)
    return {"job_id": str(outcome.id)} if isinstance(outcome, Job) else outcome.as_json()
