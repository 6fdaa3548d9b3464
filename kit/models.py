"""The kit's rows. They keep the label `memory`, whose migrations made them: backups name it."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models import Record
from prism_core.models import Row
from projects.models import Project


class DocumentStatus(models.TextChoices):
    DRAFT = "draft"
    ACTIVE = "active"
    DEPRECATED = "deprecated"
    REJECTED = "rejected"


class Document(Row):
    """Makes a record one of the kit's documents, whose status only a person's decision changes.

    It has its record's id. The words and the status are the record's.
    """

    record = models.OneToOneField(Record, on_delete=models.CASCADE, related_name="document")
    doc_type = models.CharField()
    slug = models.CharField()
    agent = models.CharField(blank=True, help_text="Whose lesson it is, for the type memory.")
    version = models.PositiveIntegerField()
    pipeline = models.CharField(blank=True)
    is_addendum = models.BooleanField(
        default=False, help_text="Stands beside the earlier versions, and deprecates none."
    )
    decided_by = models.CharField(blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True, help_text="Why it was rejected.")

    class Meta:
        app_label = "memory"
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.doc_type} {self.slug} v{self.version}"


class Lookup(Row):
    """One `load_context` or `query_rag`, kept for some hours as its caller's session state."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    caller = models.CharField()
    persona = models.CharField(blank=True)
    query = models.TextField(blank=True, help_text="Empty for `load_context`.")
    doc_type = models.CharField(blank=True)
    document_ids = ArrayField(models.UUIDField(), default=list)

    class Meta:
        app_label = "memory"
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Lookup by {self.caller}"
