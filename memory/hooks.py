"""What the apps above do when records change."""

from collections.abc import Sequence

from memory.models import Record
from memory.namespaces import Namespace
from memory.tombstones import Forgotten
from prism_core.caller import Caller
from prism_core.hooks import Hook

# This record is about to be revised, retired or superseded. Raise to refuse.
before_change: Hook[[Record], None] = Hook()

# These rows were just added: new records, or new revisions.
records_written: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These rows kept their words, but have another status, or were superseded or retired.
records_updated: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These rows are about to be erased. Erase all that quotes them or was derived from them.
records_forgotten: Hook[[Caller, Namespace, Sequence[Record]], None] = Hook()

# These words must not stay anywhere, even where nothing refers to the records that held them.
words_forgotten: Hook[[Caller, Forgotten, Sequence[Record]], None] = Hook()
