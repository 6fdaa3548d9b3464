"""The search index. All of it is derived from records, and can be made again from them."""

from django.db import models
from django.db.models import Func, Q
from pgvector.django import HalfVectorField

from memory.models.records import Record

# The id of the transaction that writes a row, by which readers tell what is new to them.
THIS_TRANSACTION = Func(
    template="pg_current_xact_id()::text::bigint", output_field=models.BigIntegerField()
)


class Passage(models.Model):
    """A stretch of a record's text, with the terms and the vector that find it.

    A record's headline is a passage too: one of no length and no terms, with a vector of its own.
    """

    id = models.BigAutoField(primary_key=True)
    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="passages")
    namespace = models.CharField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    heading = models.CharField(blank=True, help_text="The title and headings above it.")
    terms = models.BinaryField(help_text="Four-byte hashes, one for each occurrence.")
    # Of no fixed size, so that another model breaks no write.
    vector = HalfVectorField(null=True)
    model = models.CharField(blank=True, help_text="What made the vector. Empty until it is made.")
    is_measured = models.BooleanField(
        db_default=False, help_text="The embedder was found to read it to its end."
    )
    written_in = models.BigIntegerField(db_default=THIS_TRANSACTION)

    class Meta:
        indexes = [
            models.Index(fields=["namespace", "written_in"], name="passage_news"),
            models.Index(fields=["namespace", "id"], condition=Q(model=""), name="passage_pending"),
            models.Index(
                fields=["namespace"], condition=Q(is_measured=False), name="passage_unmeasured"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.record_id} from {self.start} to {self.end}"


class Erasure(models.Model):
    """Says that passages were deleted, so that every process drops its copy of the namespace."""

    id = models.BigAutoField(primary_key=True)
    namespace = models.CharField(db_index=True)

    def __str__(self) -> str:
        return f"Erasure in {self.namespace}"
