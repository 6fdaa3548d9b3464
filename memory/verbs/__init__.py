from memory.verbs import records, remember

__all__ = ["records", "remember"]
