from django.apps import AppConfig


class KitConfig(AppConfig):
    name = "kit"

    def ready(self) -> None:
        from kit import selectors, services, sessions
        from memory import hooks as records
        from projects import hooks as projects

        projects.briefing_reminders.add(selectors.reminders)
        records.before_change.add(services.refuse_document)
        records.unchangeable_among.add(selectors.document_ids_among)
        records.before_removal.add(selectors.removal_warnings)
        records.words_forgotten.add(lambda caller, words, rows: sessions.forget_queries(rows))
