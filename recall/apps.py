from django.apps import AppConfig


class RecallConfig(AppConfig):
    name = "recall"

    def ready(self) -> None:
        from recall import hook_verbs  # noqa: F401 (importing registers them)
