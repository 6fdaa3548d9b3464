from django.apps import AppConfig


class RecallConfig(AppConfig):
    name = "recall"

    def ready(self) -> None:
        from recall.graph.matches import read
        from recall.hooks import graph
        from trigraph import selectors

        graph.read, graph.find_moment = read, selectors.find_tag
