"""Asking for file and git work on the server's own disk. Each function answers with its job."""

import secrets
from datetime import timedelta

from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.jobs import JobKind
from prism_core.models import Job
from prism_host.local.checkouts.addresses import Address
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.errors import UnavailableError
from prism_host.protocol.projects import (
    BootstrapArguments,
    CloneArguments,
    CreateArguments,
    DestroyArguments,
    PathsArguments,
    SyncArguments,
)
from projects import selectors, tasks
from projects.redis_client import redis, unless_redis_is_down

_LOGIN_KEPT_FOR = timedelta(minutes=15)


def create(caller: Caller, args: CreateArguments) -> Job:
    caller.require_untied("Creating a project")
    return _at_once(caller, tasks.create, args)


def bootstrap(caller: Caller, args: BootstrapArguments) -> Job:
    caller.require_untied("Adopting a folder on the server")
    return _at_once(caller, tasks.bootstrap, args)


def register_paths(caller: Caller, args: PathsArguments) -> Job:
    caller.require_untied("Allowing a folder on the server")
    return _at_once(caller, tasks.register_paths, args)


def sync_bios(caller: Caller, args: SyncArguments) -> Job:
    return _at_once(caller, tasks.sync_bios, args, selectors.get_project(caller, args.pid).pid)


def clone(caller: Caller, args: CloneArguments) -> Job:
    caller.require_untied("Cloning onto the server")
    if args.github_repo is None:
        return _at_once(caller, tasks.clone, args)
    address = Address.parse(args.github_repo)
    if address.local_path is not None:
        caller.require(Role.OPERATOR, "Cloning from a path on the server")
    stored = args.model_dump() | {"github_repo": str(address), "login_key": _hand_over(address)}
    return jobs.enqueue(caller, tasks.clone, **stored)


def destroy(caller: Caller, args: DestroyArguments) -> Job:
    if args.force:
        caller.require(Role.OPERATOR, "A forced prism_destroy")
    pid = selectors.get_project(caller, args.pid).pid
    caller.require_untied("Destroying a project")
    return jobs.enqueue(caller, tasks.destroy, pid=pid, **args.model_dump(exclude={"pid"}))


def _at_once(caller: Caller, kind: JobKind, args: Arguments, pid: str | None = None) -> Job:
    """Work of milliseconds runs here after the commit, so it waits for no worker and no Redis."""
    return jobs.run_here(caller, kind, pid=pid, **args.model_dump(exclude={"pid"}))


def _hand_over(address: Address) -> str | None:
    """Credentials reach the worker through Redis's memory, and never through a stored row."""
    if address.secret == str(address):
        return None
    key = f"prism:login:{secrets.token_hex(16)}"
    with unless_redis_is_down():
        redis().set(key, address.secret, ex=_LOGIN_KEPT_FOR)
        return key
    raise UnavailableError(
        "redis_unavailable",
        "Redis is out of reach, so the login cannot be handed to a worker.",
        "Try again in a moment, or run `prism clone`.",
    )
