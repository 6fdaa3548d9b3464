from memory.verbs import anchors, pairs, records, remember, stories

__all__ = ["anchors", "pairs", "records", "remember", "stories"]
