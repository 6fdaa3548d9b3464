import secrets
import string

from django.contrib.postgres.fields import ArrayField
from django.db import models

from prism_core.models import AuthoredRow, Row
from prism_host.protocol.projects import DEFAULT_PERSONA


def new_pid() -> str:
    alphabet = string.ascii_uppercase + string.digits
    return "PID-" + "".join(secrets.choice(alphabet) for _ in range(5))


class Project(AuthoredRow):
    pid = models.CharField("PID", unique=True, default=new_pid, editable=False)
    # Not unique: two repositories with one name stay two projects.
    name = models.CharField(db_index=True)
    former_names = ArrayField(models.CharField(), default=list, blank=True)
    ptype = models.CharField("type", default="application")
    persona = models.CharField(
        default=DEFAULT_PERSONA, help_text="Who set it up. History only, and never an identity."
    )
    remote = models.CharField(blank=True, help_text="Its git address, without credentials.")
    # That address's other spellings, and those of its forks and mirrors.
    other_remotes = ArrayField(models.CharField(), default=list, blank=True, editable=False)
    archived_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def namespace(self) -> str:
        return f"project:{self.pid}"

    @property
    def remotes(self) -> list[str]:
        return [each for each in (self.remote, *self.other_remotes) if each]


class Checkout(AuthoredRow):
    """A project's folder on one `machine`. `commit` is where it stood when it was added."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="checkouts")
    # As that machine spells it, so never a path for the server to open.
    project_dir = models.CharField("folder")
    is_repository = models.BooleanField(default=False)
    private = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.machine}: {self.project_dir}"


class Persona(Row):
    """A name that an agent has worked under in a project."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="personas")
    name = models.CharField()
    last_machine = models.CharField(blank=True)
    last_started_at = models.DateTimeField()

    class Meta:
        ordering = ["-last_started_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="persona_once")]

    def __str__(self) -> str:
        return self.name


class Checkpoint(AuthoredRow):
    """Work on one branch and machine that no wrap has described. Each stop replaces it."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="checkpoints")
    commits = ArrayField(models.CharField(), default=list)
    changed_files = ArrayField(models.CharField(), default=list)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(fields=["project", "machine", "branch"], name="checkpoint_once")
        ]

    def __str__(self) -> str:
        return f"{self.branch} on {self.machine}"
