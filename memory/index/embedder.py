"""Turns text into vectors with a small ONNX model, on the CPU."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.index import model_files
from memory.index.arrays import Floats
from prism_host.protocol.errors import UnavailableError

logger = logging.getLogger(__name__)

TOKENIZER = ("tokenizer.json",)
# The int8 weights come first: they are about twice as fast as the full ones.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
LONGEST_INPUT = 256
# WordPiece marks the tokens that go on a word. SentencePiece and BPE mark those that open one.
_GOES_ON = "##"
_OPENINGS = ("\u2581", "\u0120")
_UNRELATED = (
    "The invoice is rounded to whole cents.",
    "Which font does the landing page use?",
    "Restart the message broker after an upgrade.",
    "She walked the dog along the river.",
)

# The model runs outside Python's lock, so a call can ask the database while it embeds on one of
# these. There are as many as the web process has, so that no query waits behind other calls' texts.
threads = ThreadPoolExecutor(32, thread_name_prefix="embedder")

_loading = threading.Lock()


class Network:
    """A transformer and its tokenizer. Threads may share it."""

    def __init__(
        self,
        name: str,
        weights: Sequence[str],
        replacing: Mapping[str, NDArray[np.generic]] | None = None,
    ) -> None:
        # Only a process that embeds should pay for these, in start-up time and in memory.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self._name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The arena would keep for ever what the longest texts once needed, and is no faster.
        options.enable_cpu_mem_arena = False
        # The session borrows these, so they must live as long as it does.
        self._borrowed = []
        for key, tensor in (replacing or {}).items():
            self._borrowed.append(onnxruntime.OrtValue.ortvalue_from_numpy(tensor))
            options.add_initializer(key, self._borrowed[-1])
        with naming_failures(name):
            tokenizer = Tokenizer.from_file(model_files.require(name, TOKENIZER))
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=LONGEST_INPUT)
            self._tokenizer = tokenizer.compile()
            self._special = frozenset(self._tokenizer.added_tokens)
            self._session = onnxruntime.InferenceSession(
                model_files.require(name, weights), options
            )
        self._inputs = [node.name for node in self._session.get_inputs()]

    def read(self, text: str | tuple[str, str]) -> Floats:
        """A vector for each token. Texts go singly, since int8 results vary with their batch."""
        with naming_failures(self._name):
            encoding = self._tokenizer.encode(text)
            inputs = {
                "input_ids": encoding.ids,
                "attention_mask": encoding.attention_mask,
                "token_type_ids": encoding.type_ids,
            }
            feed = {name: np.array([inputs[name]], np.int64) for name in self._inputs}
            tokens: Floats = self._session.run(None, feed)[0][0]
        return tokens

    def spell_tokens(self, text: str) -> list[str]:
        """Those that `read` gives a vector for. The model's own, such as [CLS], are empty."""
        ids = self._tokenizer.encode(text).ids
        spelled = zip(ids, self._tokenizer.decode_tokens(ids), strict=True)
        return ["" if each in self._special else token for each, token in spelled]

    def count_tokens(self, text: str) -> int:
        """Up to `LONGEST_INPUT`, where the rest of a text is cut off."""
        return len(self._tokenizer.encode(text).ids)


class Reading(NamedTuple):
    """A text's vector, and what each of its words adds to that."""

    vector: Floats
    words: list[str]
    word_vectors: Floats


class Embedder:
    def __init__(self, name: str, weights: Sequence[str] = WEIGHTS) -> None:
        self._network = Network(name, weights)
        # Vectors can be compared only if their signatures are the same.
        self.signature = f"{name} ({len(self.embed('size'))})"

    def share_of_input(self, text: str) -> float:
        """How much of what the model reads at once this takes up. At 1, its end may go unread."""
        return self._network.count_tokens(text) / LONGEST_INPUT

    def embed(self, text: str) -> Floats:
        return unit(self._network.read(text).mean(axis=0))

    def read(self, text: str) -> Reading:
        tokens = self._network.read(text)
        starts, words = _words(self._network.spell_tokens(text))
        return Reading(unit(tokens.mean(axis=0)), words, np.add.reduceat(tokens, starts))

    def above_chance(self, cosines: Floats) -> Floats:
        """On a scale where unrelated texts are at 0. Some models put those at 0.4 or more."""
        return (cosines - self._chance) / (1 - self._chance)

    @cached_property
    def _chance(self) -> float:
        vectors = np.array([self.embed(text) for text in _UNRELATED])
        return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())


def unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector))


def _words(tokens: Sequence[str]) -> tuple[list[int], list[str]]:
    """Where each word begins among the tokens, and its spelling."""
    marks_openings = any(token.startswith(_OPENINGS) for token in tokens)
    starts: list[int] = []
    words: list[str] = []
    for place, token in enumerate(tokens):
        goes_on = token.startswith(_GOES_ON)
        if marks_openings:
            goes_on = token.isalnum() and not token.startswith(_OPENINGS)
        spelling = token.removeprefix(_GOES_ON).lstrip("".join(_OPENINGS))
        if goes_on and words and words[-1].isalnum():
            words[-1] += spelling
        else:
            starts.append(place)
            words.append(spelling)
    return starts, words


def model_name() -> str:
    return str(settings.PRISM_EMBEDDING_MODEL)


def load() -> Embedder:
    """The configured model, from this disk alone. A failure is not kept, so a repair takes hold."""
    with _loading:
        return _load(model_name())


def fetch_model(weights: Sequence[str] = WEIGHTS) -> Embedder:
    """Load the model afresh, downloading it first if it is missing or damaged."""
    name = model_name()
    return model_files.opened(partial(Embedder, name, weights), name, TOKENIZER, weights)


def warm_up() -> None:
    try:
        load()
    except UnavailableError as error:
        logger.warning("Recall is by keyword alone for now. %s", error)


@contextmanager
def naming_failures(model: str) -> Iterator[None]:
    """The libraries raise plain exceptions. Callers get one kind, with the cause."""
    try:
        yield
    except Exception as error:
        raise UnavailableError(
            "model_unavailable",
            f"The model {model} does not work: {model_files.cause_of(error)}.",
            "Restart with `prism up` to fetch it again, or correct PRISM_EMBEDDING_MODEL.",
        ) from error


@lru_cache(maxsize=1)
def _load(name: str) -> Embedder:
    return Embedder(name)
