"""Calling verbs in process, against the real database and model."""

import pytest
from django.test import Client

from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.dispatch import call_verb
from prism_core.jobs import run_job
from prism_core.models import Job
from prism_core.services.tokens import create_token
from prism_host.protocol.errors import PrismError
from projects.services import create_project

OPERATOR = Caller("operator", Role.OPERATOR, base_url="http://testserver")
AGENT = Caller("agent", Role.AGENT, base_url="http://testserver")
READER = Caller("reader", Role.READER, base_url="http://testserver")


def run_jobs():
    """Do the worker's part here, until nothing is queued."""
    while job := Job.objects.filter(status=Job.Status.QUEUED).order_by("id").first():
        run_job(job.id)


class Calls:
    """`call("verb", name=value)` as an agent, or `call.by(caller)(...)`. Its jobs run at once."""

    def __init__(self, caller, after_commit):
        self.caller = caller
        self.after_commit = after_commit

    def by(self, caller):
        return Calls(caller, self.after_commit)

    def __call__(self, verb, /, **arguments):
        with self.after_commit(execute=True):
            answer = call_verb(self.caller, verb, {"wait": 0} | arguments)
        with self.after_commit(execute=True):
            run_jobs()
        if answer.keys() == {"job_id", "status"} and "wait" not in arguments:
            return jobs.await_answer(self.caller, answer["job_id"], 0)
        return answer

    def refused(self, verb, /, **arguments):
        """The error that the call raises."""
        with pytest.raises(PrismError) as caught:
            self(verb, **arguments)
        return caught.value


@pytest.fixture
def call(db, django_capture_on_commit_callbacks):
    return Calls(AGENT, django_capture_on_commit_callbacks)


@pytest.fixture
def project(db):
    return create_project(OPERATOR, name="harbor")


@pytest.fixture
def pid(project):
    return project.pid


@pytest.fixture
def other_pid(db):
    return create_project(OPERATOR, name="orchard").pid


@pytest.fixture
def api(db):
    """`api(role, pid)` is an HTTP client that holds a new token."""

    def client(role=Role.AGENT, pid=None):
        _, secret = create_token(OPERATOR, name=f"http-{role}", role=role, project=pid)
        return Client(headers={"Authorization": f"Bearer {secret}"})

    return client
