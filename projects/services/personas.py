from django.db import transaction
from django.utils import timezone

from prism_core.caller import Caller
from prism_core.database import lock_until_commit
from prism_core.services.audit import audit
from projects import hooks, presence
from projects.models import Persona, Project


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
    presence.announce(caller, project, persona.name)
    return persona
