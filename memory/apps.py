from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        from memory import anchors, briefing, health, selectors
        from memory.hooks import records_forgotten
        from memory.index import upkeep, writer  # noqa: F401  Its chores.
        from memory.services import supersession
        from projects import hooks

        hooks.count_contents.add(selectors.count_by_kind)
        hooks.count_pending.add(lambda project: writer.count_pending(project.namespace))
        hooks.briefing_sections.add(briefing.sections)
        hooks.briefing_reminders.add(briefing.reminders)
        hooks.briefing_reminders.add(anchors.reminders)
        records_forgotten.add(supersession.release_before_forgetting)
        hooks.health_checks.add(health.check_model)
