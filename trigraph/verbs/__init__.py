from trigraph.verbs import entities, facts, history, review

__all__ = ["entities", "facts", "history", "review"]
