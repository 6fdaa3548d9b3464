from uuid import UUID

import uuid6
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from prism_core.caller import Role


def new_id() -> UUID:
    """A UUIDv7: ordered by time, and unique across stores, so that two can be merged."""
    return UUID(int=uuid6.uuid7().int)


ROLE_CHOICES = {role.value: role.capitalize() for role in Role}


class Row(models.Model):
    """What every row that people see has."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class AuthoredRow(Row):
    """A row that says who wrote it and where. Fill it with `**caller.signature`.

    The author is a name and not a key, so that it outlives a rotated token.
    """

    author = models.CharField()
    persona = models.CharField(blank=True)
    machine = models.CharField(blank=True)
    branch = models.CharField(blank=True)
    commit = models.CharField(blank=True)

    class Meta:
        abstract = True


class Token(Row):
    name = models.CharField()
    role = models.CharField(choices=ROLE_CHOICES)
    pid = models.CharField("tied to project", blank=True)
    # Tokens are random, so a plain hash is safe, and it survives a restore under another key.
    digest = models.CharField(unique=True, editable=False)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class SignInLink(Row):
    """A secret that signs one browser in to the review UI, once."""

    digest = models.CharField(unique=True)
    username = models.CharField()

    def __str__(self) -> str:
        return f"Sign-in link for {self.username}"


class AuditEvent(AuthoredRow):
    """One committed change. It holds ids and never users' text, so that forgetting can erase."""

    action = models.CharField()
    pid = models.CharField("project", blank=True)
    targets = ArrayField(models.UUIDField(), default=list)
    request_id = models.CharField(blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.action} by {self.author}"


class Receipt(Row):
    """The first answer to a `request_id`, kept so that a retry gets it again."""

    key = models.CharField(unique=True)
    arguments_digest = models.CharField()
    # Null once something that the answer quoted has been forgotten.
    answer = models.JSONField(null=True)
    mentions = ArrayField(models.UUIDField(), default=list)

    class Meta:
        indexes = [GinIndex(fields=["mentions"], name="receipt_mentions")]

    def __str__(self) -> str:
        return f"Receipt {self.id}"


class Job(AuthoredRow):
    """Background work. The row is the truth; a Celery message only says to look at it."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    UNFINISHED = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField()
    pid = models.CharField("project", blank=True)
    role = models.CharField(choices=ROLE_CHOICES)
    tied_to = models.CharField(blank=True, help_text="The one project that the caller may reach.")
    parameters = models.JSONField(default=dict)
    status = models.CharField(choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    step = models.CharField(blank=True)
    result = models.JSONField(null=True, blank=True)
    error = models.JSONField(null=True, blank=True)
    error_status = models.PositiveSmallIntegerField(null=True, blank=True)
    announced_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    dismissed_at = models.DateTimeField(null=True, blank=True, help_text="A person saw it fail.")

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(
                fields=["kind", "pid"], condition=Q(finished_at=None), name="job_unfinished"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} ({self.status})"
