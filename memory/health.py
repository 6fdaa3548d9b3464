from memory.index import embedder
from prism_host.protocol.errors import UnavailableError
from prism_host.protocol.health import Check


def check_model() -> list[Check]:
    try:
        return [Check("Model", True, embedder.load().signature)]
    except UnavailableError as error:
        return [Check("Model", False, f"Recall is by keyword alone. {error.message}", error.hint)]
