"""What the apps above do when records change."""

from collections.abc import Sequence
from uuid import UUID

from memory.models import Record
from memory.namespaces import Namespace
from memory.tombstones import Forgotten
from prism_core.caller import Caller
from prism_core.hooks import Hook

# This record is about to be revised, retired or superseded. Raise to refuse.
before_change: Hook[[Record], None] = Hook()

# The ids of those records that `before_change` would refuse. No write counts as a repeat of one.
unchangeable_among: Hook[[Sequence[Record]], set[UUID]] = Hook()

# This record is about to be retired or forgotten. Return what the person should know about that.
before_removal: Hook[[Record], list[str]] = Hook()

# These rows were just added: new records, or new revisions.
records_written: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These rows kept their words, but have another status, or were superseded or retired.
records_updated: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These rows are withheld again. Take away what was derived from them, or raise to refuse.
records_withheld: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These rows are about to be erased. Erase all that quotes them or was derived from them.
records_forgotten: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These words must not stay anywhere, even where nothing refers to the records that held them.
words_forgotten: Hook[[Caller, Forgotten, Sequence[Record]], None] = Hook()
