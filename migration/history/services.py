"""Importing a history, as every door does it."""

from functools import partial

from migration import plans
from migration.history import planning
from migration.models import Plan
from prism_core.caller import Caller
from prism_host.local.snapshots.history import History
from prism_host.local.verbs.imports import MigrateGitArguments
from projects.models import Project


def plan_history(
    caller: Caller, project: Project, history: History, args: MigrateGitArguments
) -> Plan:
    """A new preview or, to be applied, the plan that was previewed with the same arguments."""
    make = partial(planning.propose, caller, project, history, args)
    if args.dry_run:
        return plans.store_plan(caller, make())
    return plans.previewed_plan(caller, project, planning.content_digest(history, args), make)
