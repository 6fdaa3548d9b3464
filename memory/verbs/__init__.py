from memory.verbs import pairs, records, remember

__all__ = ["pairs", "records", "remember"]
