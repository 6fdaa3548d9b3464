from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "projects"

    def ready(self) -> None:
        from prism_core import hooks
        from projects import health, selectors
        from projects.hooks import health_checks

        hooks.resolve_pid.add(lambda caller, name: selectors.get_project(caller, name).pid)
        hooks.project_choices.add(selectors.project_choices)
        health_checks.add(health.check_services)
