from django.apps import AppConfig


class TrigraphConfig(AppConfig):
    name = "trigraph"
    verbose_name = "Tri-graph"

    def ready(self) -> None:
        from memory import hooks as records
        from projects import hooks as projects
        from trigraph import hooks, listeners, selectors
        from trigraph.neo4j import operations, outbox
        from trigraph.services import extraction, record_entities

        projects.project_changed.add(record_entities.sync_project)
        projects.persona_changed.add(record_entities.sync_persona)
        projects.find_by_former_name.add(selectors.projects_with_alias)
        projects.count_pending.add(extraction.count_pending)
        projects.briefing_reminders.add(listeners.reminders)
        records.records_written.add(listeners.on_written)
        # A record that was withheld is updated into view, and reading one twice does no harm.
        records.records_updated.add(listeners.on_written)
        records.records_withheld.add(listeners.on_withheld)
        records.records_forgotten.add(listeners.on_forgotten)
        hooks.graph_changed.add(outbox.on_graph_changed)
        projects.health_checks.add(operations.check_copy)
