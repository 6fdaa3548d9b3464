"""What the apps above add to projects."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from prism_core.caller import Caller
from prism_core.hooks import Hook
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.health import Check
from projects.models import Persona, Project

# A project was created, renamed, archived or restored, or its remote changed.
project_changed: Hook[[Caller, Project], None] = Hook()

# An agent started in a project under a new name, or from another machine than last time.
persona_changed: Hook[[Caller, Persona], None] = Hook()

# Those of the given projects that once went by this name or PID.
find_by_former_name: Hook[[QuerySet[Project], str], Sequence[Project]] = Hook()

# How many things of each kind a project holds.
count_contents: Hook[[Project], dict[str, int]] = Hook()

# How much background work on a project's records is not finished.
count_pending: Hook[[Project], int] = Hook()

# Further fields of `prism_start`, as plain JSON. Lists go most important first, since the briefing
# is cut to size from their ends. The branch is `caller.origin.branch`.
briefing_sections: Hook[[Caller, Project], JsonObject] = Hook()

# Sentences for `rules_reminders`, each naming the verb that deals with it. None if all is well.
briefing_reminders: Hook[[Caller, Project], Sequence[str]] = Hook()

# Further context for the project's page in the review UI.
page_context: Hook[[Caller, Project], dict[str, Any]] = Hook()

# What `prism doctor` reports of the server.
health_checks: Hook[[], Sequence[Check]] = Hook()
