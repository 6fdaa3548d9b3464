from memory.admin import conversations, doubts, pairs, records

__all__ = ["conversations", "doubts", "pairs", "records"]
