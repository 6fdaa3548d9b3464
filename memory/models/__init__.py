from memory.models.index import Erasure, Passage
from memory.models.kit import Document, DocumentStatus, Lookup
from memory.models.records import (
    Edit,
    Kind,
    NumberSequence,
    Priority,
    Record,
    Supersession,
    TodoStatus,
    Tombstone,
)

__all__ = [
    "Document",
    "DocumentStatus",
    "Edit",
    "Erasure",
    "Kind",
    "Lookup",
    "NumberSequence",
    "Passage",
    "Priority",
    "Record",
    "Supersession",
    "TodoStatus",
    "Tombstone",
]
