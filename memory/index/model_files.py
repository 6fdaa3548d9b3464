"""Finds a model's files: in a folder, in the cache, or on the hub."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from prism_host.local.home import cache_folder
from prism_host.protocol.errors import UnavailableError

Model = TypeVar("Model")


def require(model: str, choices: Sequence[str]) -> str:
    """The path of the first of these files that is on this disk. Makes no network call."""
    for name in choices:
        if (path := folder(model) / name).is_file():
            return str(path)
    raise FileNotFoundError(f"{choices[0]} is missing")


def opened(open_model: Callable[[], Model], model: str, *files: Sequence[str]) -> Model:
    """Open a model. If that fails, fetch its files over any damaged copies, and try again."""
    try:
        return open_model()
    except UnavailableError:
        if _is_folder(model):
            raise
    # One process at a time, since a download first removes the file that another may be opening.
    with ExitStack() as turn:
        with suppress(OSError):  # Then the download fails too, and says why.
            turn.enter_context(FileLock(f"{folder(model)}.lock"))
        with suppress(UnavailableError):
            return open_model()
        for choices in files:
            _download_first(model, choices)
        return open_model()


def cause_of(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _download_first(model: str, choices: Sequence[str]) -> None:
    # Importing the hub's client costs a third of a second, and only a first start needs it.
    from huggingface_hub import hf_hub_download

    repository, _, revision = model.partition("@")
    failures = []
    for name in choices:
        try:
            hf_hub_download(
                repository,
                name,
                revision=revision or None,
                local_dir=folder(model),
                force_download=(folder(model) / name).exists(),
            )
        except Exception as error:
            failures.append(error.__cause__ or error)
        else:
            return
    raise UnavailableError(
        "model_unavailable",
        f"{choices[0]} of {model} could not be downloaded: {cause_of(failures[0])}.",
        "Check the connection to huggingface.co, or name a folder that holds the model.",
    ) from failures[0]


def _is_folder(model: str) -> bool:
    return model.startswith(("/", "~", ".")) or Path(model).is_dir()


def folder(model: str) -> Path:
    if _is_folder(model):
        return Path(model).expanduser()
    return cache_folder() / "models" / model.replace("/", "--")
