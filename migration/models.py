from django.db import models
from django.db.models import Q

from prism_core.models import AuthoredRow, Row
from projects.models import Project


class Plan(AuthoredRow):
    """What one import would do and, once it is applied, what it did."""

    class Status(models.TextChoices):
        PREVIEWED = "previewed"
        # Its changes are visible, and what follows from them is still being worked out.
        PUBLISHED = "published"
        APPLIED = "applied"
        UNDONE = "undone"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="plans")
    method = models.CharField(help_text="Names the importer that carries it out.")
    source = models.CharField(help_text="What was read, as people know it.")
    content_digest = models.CharField(editable=False)
    status = models.CharField(choices=Status, default=Status.PREVIEWED)
    legacy_pid = models.CharField("legacy PID", blank=True)
    skipped = models.JSONField(default=list, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    # The importer's own notes.
    details = models.JSONField(default=dict, blank=True)
    applied_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "import"
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.source} into {self.project}"

    @property
    def is_applied(self) -> bool:
        return self.status in (self.Status.PUBLISHED, self.Status.APPLIED)


class Change(models.TextChoices):
    NEW = "new"
    CHANGED = "changed"
    RETIRED = "retired"
    UNCHANGED = "unchanged"


class PlanItem(Row):
    """One line of a preview. `payload` and `outcome` are for the plan's importer alone."""

    plan = models.ForeignKey(Plan, on_delete=models.CASCADE, related_name="items")
    # Tells the thing that it is about from all others in the project, across imports.
    key = models.CharField(db_index=True)
    change = models.CharField(choices=Change)
    kind = models.CharField()
    title = models.TextField()
    source_file = models.CharField(blank=True)
    date = models.DateTimeField(null=True, blank=True)
    date_basis = models.CharField(blank=True)
    diff = models.TextField(blank=True)
    is_ticked = models.BooleanField(default=True)
    # Not a foreign key: the record may be staged, published and erased while this stays.
    record_id = models.UUIDField(null=True, blank=True)
    payload = models.JSONField(default=dict, blank=True)
    outcome = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title


class Imported(Row):
    """What a record's source said at the last import, which tells who has changed it since."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    # The record's `source_key`.
    key = models.CharField(db_index=True)
    # Its file: an origin, and the path from there.
    place = models.CharField()
    statement = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="imported_once")]

    def __str__(self) -> str:
        return self.place


class Root(Row):
    """A folder on one machine. Copies of a folder share an origin, and so their records."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    machine = models.CharField(blank=True)
    folder = models.CharField()
    origin = models.CharField()
    is_checkout = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "machine", "folder"], name="root_once")
        ]

    def __str__(self) -> str:
        return f"{self.machine}: {self.folder}"


class Source(Row):
    """A path that was imported, and is watched for changes by the machine that has it."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="sources")
    machine = models.CharField()
    method = models.CharField()
    path = models.CharField()
    # Its path in the project, by which other checkouts find it. Null if it lies outside.
    scope = models.CharField(null=True, blank=True)  # noqa: DJ001
    plan = models.ForeignKey(Plan, on_delete=models.CASCADE, related_name="+")
    follow = models.BooleanField(default=False)
    # Whoever approved following it, whose rights each refresh has.
    role = models.CharField(blank=True)
    branch = models.CharField(
        blank=True, help_text="The one that is followed, or else the default."
    )
    commit = models.CharField(blank=True, help_text="Where that branch last stood.")
    # A refresh that found most of the files gone, and waits for a person to apply it.
    waiting_plan = models.ForeignKey(
        Plan, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )

    class Meta:
        verbose_name = "imported folder"
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "machine", "method", "path"], name="source_once"
            )
        ]
        indexes = [
            models.Index(fields=["machine"], condition=Q(follow=True), name="source_followed")
        ]

    def __str__(self) -> str:
        return self.path


class FollowedHistory(models.Model):
    """A project whose new commits and tags are imported without a preview."""

    project = models.OneToOneField(
        Project, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    # The one that was imported, for a repository in which nothing names a default branch.
    branch = models.CharField(blank=True)
    commits = models.IntegerField(default=0)
    # `History.refs` at the last import, and in each checkout when that was last read.
    refs = models.CharField(blank=True)
    refs_by_checkout = models.JSONField(default=dict, blank=True)
    # Most of the imported commits are gone, and a person has yet to agree to take them back.
    is_rewritten = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"The git history of {self.project}"


class WaitingTurn(Row):
    """A turn of a conversation in a preview. It is deleted once the plan is applied."""

    item = models.ForeignKey(PlanItem, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(db_index=True)
    # A `prism_host.protocol.conversations.Turn`.
    turn = models.JSONField()

    def __str__(self) -> str:
        return f"A turn of {self.item}"


class FollowedConversations(models.Model):
    """A project whose conversations are kept as they go on."""

    project = models.OneToOneField(
        Project, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )

    def __str__(self) -> str:
        return f"The conversations of {self.project}"
