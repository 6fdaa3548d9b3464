from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class CoreConfig(AppConfig):
    name = "prism_core"
    verbose_name = "Server"

    def ready(self) -> None:
        import prism_core.database  # noqa: F401  Registers the `any` lookup.

        autodiscover_modules("verbs", "tasks", "invariants")
