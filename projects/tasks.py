"""The host's flows as jobs on the server's own disk. Start them through `services.disk`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prism_core.jobs import JobKind, Run, job
from prism_host.local.checkouts.flow import Flow
from prism_host.local.verbs import projects, upkeep
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import PrismError
from prism_host.protocol.projects import Destroyed
from projects.places import on_server
from projects.redis_client import redis, unless_redis_is_down
from projects.selectors import find_project

_ADD_PAGE = "admin:projects_project_add"


def _as_job(name: str, flow: Flow[Any], form: str = "") -> JobKind:
    @job(name, form=form)
    def work(run: Run, **arguments: Any) -> JsonObject:
        project = {"pid": run.job.pid} if run.job.pid else {}
        return flow(*on_server(run.caller), arguments | project, run.report)

    return work


create = _as_job("project.create", projects.create, _ADD_PAGE)
bootstrap = _as_job("project.bootstrap", projects.bootstrap)
register_paths = _as_job("project.register_paths", upkeep.register_paths)
sync_bios = _as_job("project.sync_bios", upkeep.sync_bios)


@job("project.destroy", can_retry=False)
def destroy(run: Run, **arguments: Any) -> JsonObject:
    pid = run.job.pid
    # Archiving comes last, so an earlier attempt that got that far has done it all.
    if run.job.attempts > 1 and not find_project(run.caller, pid):
        return Destroyed(pid=pid).model_dump(mode="json")
    return upkeep.destroy(*on_server(run.caller), arguments | {"pid": pid}, run.report)


@job("project.clone", form=_ADD_PAGE)
def clone(run: Run, login_key: str | None = None, **arguments: Any) -> JsonObject:
    """`login_key` is where Redis holds the address with its credentials, for this job alone."""
    with _login(login_key) as address:
        with_login = {"github_repo": address} if address else {}
        return projects.clone(*on_server(run.caller), arguments | with_login, run.report)


@contextmanager
def _login(key: str | None) -> Iterator[object]:
    """Kept until the job has an outcome, since one that is interrupted will need it again."""
    address = None
    with unless_redis_is_down():
        address = key and redis().get(key)
    try:
        yield address
    except PrismError:
        _drop(key)
        raise
    _drop(key)


def _drop(key: str | None) -> None:
    if key:
        with unless_redis_is_down():
            redis().delete(key)
