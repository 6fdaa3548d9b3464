from django.apps import AppConfig


class BackupConfig(AppConfig):
    name = "backup"

    def ready(self) -> None:
        from backup import tasks
        from memory import hooks

        hooks.words_forgotten.add(tasks.erase_from_copies)
