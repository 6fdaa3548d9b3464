from memory.admin import conversations, doubts, pairs, records, standing
from projects import hooks

__all__ = ["conversations", "doubts", "pairs", "records"]

hooks.page_context.add(standing.page_context)
