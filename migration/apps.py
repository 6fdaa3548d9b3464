from django.apps import AppConfig


class MigrationConfig(AppConfig):
    name = "migration"
    verbose_name = "Imports"

    def ready(self) -> None:
        from memory import hooks as memory_hooks
        from migration import plans, selectors
        from migration.conversations import METHOD
        from migration.conversations.forgetting import erase_traces
        from migration.conversations.importer import ConversationImporter
        from migration.documents import forgetting, importer
        from migration.documents.payloads import METHODS
        from migration.history.entries import GIT
        from migration.history.importer import HistoryImporter
        from projects import hooks as project_hooks

        plans.register(importer.DocumentImporter(), *METHODS)
        plans.register(HistoryImporter(), GIT)
        plans.register(ConversationImporter(), METHOD)
        memory_hooks.words_forgotten.add(erase_traces)
        memory_hooks.words_forgotten.add(forgetting.erase_traces)
        project_hooks.find_by_former_name.add(selectors.projects_with_legacy_pid)
