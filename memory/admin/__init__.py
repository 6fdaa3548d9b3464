from memory.admin import doubts, pairs, records

__all__ = ["doubts", "pairs", "records"]
