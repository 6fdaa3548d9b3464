from memory.verbs import anchors, pairs, records, remember

__all__ = ["anchors", "pairs", "records", "remember"]
