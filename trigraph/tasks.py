from datetime import timedelta

from django.conf import settings

from prism_core.jobs import Run, every, job, send, task
from prism_host.protocol.arguments import JsonObject
from projects.models import Project
from trigraph.neo4j import operations
from trigraph.services import extraction, terms

_RELAY = "prism.relay_outbox"


@job(terms.EXTRACTION_JOB)
def extract_from_records(run: Run) -> None:
    extraction.catch_up(run.caller, Project.objects.get(pid=run.job.pid))


@task(_RELAY)
def relay_outbox() -> None:
    """No job, since the outbox already says what is left to do."""
    operations.relay_outbox()


@every(timedelta(seconds=2))
def wake_relay() -> None:
    """Even with an empty outbox, so that a Neo4j that was emptied or replaced is noticed."""
    if settings.NEO4J_URL:
        send(_RELAY)


@job("neo4j.rebuild")
def rebuild_neo4j(run: Run, take_over: bool) -> JsonObject:
    return operations.rebuild(run.caller, run.report, take_over=take_over).as_json()


@job("neo4j.verify")
def verify_neo4j(run: Run) -> JsonObject:
    return operations.verify(run.caller, run.report).as_json()
