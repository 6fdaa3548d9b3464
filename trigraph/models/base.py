from uuid import UUID

from django.db import models

from memory.models import Record
from prism_core.models import AuthoredRow
from prism_host.protocol.hashing import digest

# The bits of a UUIDv7 after its time, version and variant.
_RANDOM_BITS = (1 << 62) - 1


def derived_id(origin: UUID, purpose: str) -> UUID:
    """An id of the same time as `origin`, which is the same in every store that derives it."""
    scattered = int(digest(str(origin), purpose), 16)
    return UUID(int=origin.int & ~_RANDOM_BITS | scattered & _RANDOM_BITS)


class SourcedRow(AuthoredRow):
    """Something that the graph was told, with where it came from."""

    source = models.ForeignKey(
        Record, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    batch = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The import that can take it back."
    )

    class Meta:
        abstract = True
