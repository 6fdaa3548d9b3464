"""The personas that have entered a project, and who is online.

The latter lives in Redis alone, so with Redis down nobody seems to be.
"""

import json
from datetime import timedelta
from typing import cast

from django.db import transaction
from django.utils import timezone

from prism_core.caller import Caller
from prism_core.database import lock_until_commit
from prism_core.schemas import Moment, Result
from prism_core.services.audit import audit
from prism_host.protocol import HEARTBEAT_SECONDS
from projects import hooks
from projects.models import Persona, Project
from projects.redis_client import redis, unless_redis_is_down

EXPIRES_AFTER = timedelta(seconds=3 * HEARTBEAT_SECONDS)

_KEY = "prism:presence"


class Presence(Result):
    pid: str
    identity: str
    machine: str | None
    client: str
    last_seen_at: Moment


@transaction.atomic
def enter_project(caller: Caller, project: Project, identity: str) -> Persona:
    """Note that an agent works here under this name, in whatever letter case it first used."""
    lock_until_commit(f"personas:{project.pid}")
    known = project.personas.filter(name__iexact=identity).first()
    persona = known or Persona(project=project, name=identity)
    machine = caller.origin.machine or ""
    has_changed = known is None or known.last_machine != machine
    persona.last_machine, persona.last_started_at = machine, timezone.now()
    persona.save()
    if has_changed:
        audit(caller, "persona.enter", [persona], project.pid)
        hooks.persona_changed(caller, persona)
    announce(caller, project, persona.name)
    return persona


def announce(caller: Caller, project: Project, identity: str) -> None:
    """One entry for a name, a project and a machine, so that a restart replaces its predecessor."""
    presence = Presence(
        pid=project.pid,
        identity=identity,
        machine=caller.origin.machine,
        client=caller.name,
        last_seen_at=timezone.now(),
    )
    field = json.dumps([project.pid, identity.casefold(), presence.machine])
    with unless_redis_is_down():
        redis().hset(_KEY, field, presence.model_dump_json())
        redis().expire(_KEY, EXPIRES_AFTER)


def online(pids: set[str]) -> list[Presence]:
    with unless_redis_is_down():
        stored = cast(dict[str, str], redis().hgetall(_KEY))
        entries = {field: Presence.model_validate_json(text) for field, text in stored.items()}
        oldest = timezone.now() - EXPIRES_AFTER
        if expired := [field for field, entry in entries.items() if entry.last_seen_at < oldest]:
            redis().hdel(_KEY, *expired)
        live = [entry for field, entry in sorted(entries.items()) if field not in expired]
        return [entry for entry in live if entry.pid in pids]
    return []
