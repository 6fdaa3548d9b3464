from migration.verbs import archive, history, imports, secrets, sources

__all__ = ["archive", "history", "imports", "secrets", "sources"]
