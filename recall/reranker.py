"""`effort="deep"`: a cross-encoder reads each of the best hits together with the query.

The model's weights come as safetensors, which ONNX Runtime cannot run. The default embedder is the
same network, though, so its int8 graph is run with these weights in place of its own. Both files
are pinned, and the result is checked against the published model's answers before it is used.
"""

import math
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from uuid import UUID

import numpy as np
from django.db.models.functions import Right
from numpy.typing import NDArray

from memory.index import embedder, model_files, passages
from memory.index.arrays import Floats
from memory.index.corpus import Corpus
from memory.models import Record
from prism_host.protocol.errors import UnavailableError
from recall import excerpts
from recall.hits import Hit, Question

# Reading 16 or 20 found no more on the sets, and lost some of what the ranking had found.
HITS_READ = 10
# Reading takes time by the word, so these bound what is read of the query and of each hit.
QUERY_CHARACTERS = 300
PASSAGE_CHARACTERS = 400
# A perfect answer gains this many times the best score so far.
WEIGHT = 1.7
_THREADS = 2
_EXACT = {"label", "literal"}
# A question that a hit may answer is looked for this far from the end of the turn before it.
_ENDING_CHARACTERS = 300
_QUESTION = re.compile(r"[^.!?]{1,120}\?")

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a"
WEIGHTS = ("model.safetensors",)
NETWORK = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
GRAPH = ("onnx/model_quantized.onnx",)

# That graph knows its matrices by number: these in the first layer, and 13 more in each next.
_MATRICES = {
    "attention.self.query": 787,
    "attention.self.key": 788,
    "attention.self.value": 791,
    "attention.output.dense": 797,
    "intermediate.dense": 798,
    "output.dense": 799,
}
_NUMBERS_A_LAYER = 13
_LAYERS = 6
_MATRIX_NAME = re.compile(rb"onnx::MatMul_[0-9]+_quantized")
# The model's logits lie within about this of zero.
_LOGIT_RANGE = 11
# The example on the model's card, with the logits that it gives there.
_EXAMPLE_QUERY = "How many people live in Berlin?"
_EXAMPLE_LOGITS = {
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
    "kilometers.": 8.607,
    "Berlin is well known for its museums.": -4.320,
}
# Rounding to int8 moves them by about 0.2, and not alike on every CPU.
_LOGIT_TOLERANCE = 1.0

Tensors = dict[str, NDArray[np.generic]]

_loading = threading.Lock()


def rerank(hits: Sequence[Hit], corpus: Corpus, question: Question) -> None:
    """Raise the scores in place. An exact match counts as a perfect answer, and is not read."""
    best = sorted(hits, key=lambda hit: -hit.score)[:HITS_READ]
    exact = [hit for hit in best if _EXACT.intersection(hit.legs)]
    read = [hit for hit in best if _EXACT.isdisjoint(hit.legs)]
    if not read:
        return
    lead_ins = _lead_ins(read, corpus, question)
    texts = [_text(hit, lead_ins.get(hit.record.id, ""), question.text) for hit in read]
    judge = partial(load().judge, question.text[:QUERY_CHARACTERS])
    with ThreadPoolExecutor(_THREADS) as pool:
        verdicts = [*pool.map(judge, texts), *[1.0] * len(exact)]
    unit = WEIGHT * read[0].score
    for hit, verdict in zip([*read, *exact], verdicts, strict=True):
        hit.reranked_by = 1 + unit * verdict / hit.score if hit.score > 0 else 1
        hit.score += unit * verdict


def _text(hit: Hit, lead_in: str, query: str) -> str:
    (excerpt,) = excerpts.fit([hit.passage], query, PASSAGE_CHARACTERS)
    headline = passages.headline(hit.record.title, hit.record.text)
    return passages.with_heading(lead_in if headline in excerpt else headline, excerpt)


def _lead_ins(hits: Sequence[Hit], corpus: Corpus, question: Question) -> dict[UUID, str]:
    """For each hit in a thread, the last question that the record before it asks."""
    followers = {corpus.before(hit.record.id): hit.record.id for hit in hits}
    earlier = Record.objects.recallable(question.as_of).filter(id__in=followers.keys() - {None})
    endings = earlier.values_list("id", Right("text", _ENDING_CHARACTERS))
    return {
        followers[record_id]: asked[-1]
        for record_id, ending in endings
        if (asked := _QUESTION.findall(ending))
    }


class Reranker:
    def __init__(self) -> None:
        weights = model_files.opened(_read_weights, MODEL, WEIGHTS)
        self._pooler = weights["pooler.dense.weight"], weights["pooler.dense.bias"]
        self._classifier = weights["classifier.weight"][0], weights["classifier.bias"][0]
        tensors = _as_the_graph_has_them(weights)
        connect = partial(embedder.Network, NETWORK, GRAPH, tensors)
        self._network = model_files.opened(connect, NETWORK, embedder.TOKENIZER, GRAPH)
        self._verify(tensors)

    def judge(self, query: str, passage: str) -> float:
        """From about 0, for no answer at all, to about 1."""
        return max(0.5 + self._logit(query, passage) / (2 * _LOGIT_RANGE), 0)

    def _logit(self, query: str, passage: str) -> float:
        summary = self._network.read((query, passage))[0]
        pooled = np.tanh(self._pooler[0] @ summary + self._pooler[1])
        return float(self._classifier[0] @ pooled + self._classifier[1])

    def _verify(self, tensors: Tensors) -> None:
        """ONNX Runtime ignores a tensor whose name the graph lacks, and answers all the same."""
        graph = Path(model_files.require(NETWORK, GRAPH)).read_bytes()
        if any(name.decode() not in tensors for name in _MATRIX_NAME.findall(graph)):
            raise _mismatch("some of its graph's matrices got no weights")
        for passage, published in _EXAMPLE_LOGITS.items():
            logit = self._logit(_EXAMPLE_QUERY, passage)
            if not math.isclose(logit, published, abs_tol=_LOGIT_TOLERANCE):
                raise _mismatch(f"it scores a known example {logit:.1f}, and not {published:.1f}")


def _mismatch(cause: str) -> UnavailableError:
    return UnavailableError(
        "model_unavailable",
        f"The reranker's files are not the expected ones: {cause}.",
        f"Delete {model_files.folder(MODEL)} and {model_files.folder(NETWORK)}, and restart with "
        "`prism up` to fetch them again.",
    )


def load() -> Reranker:
    """The first use on a machine downloads 90 MB."""
    with _loading:
        return _load()


@cache
def _load() -> Reranker:
    return Reranker()


def _read_weights() -> dict[str, Floats]:
    with embedder.naming_failures(MODEL):
        from safetensors.numpy import load_file  # Only a deep recall needs it.

        stored = load_file(model_files.require(MODEL, WEIGHTS))
    return {name.removeprefix("bert."): tensor for name, tensor in stored.items()}


def _as_the_graph_has_them(weights: dict[str, Floats]) -> Tensors:
    tensors: Tensors = {}
    for name, tensor in weights.items():
        if "LayerNorm" in name or (name.startswith("encoder.") and name.endswith(".bias")):
            tensors[name] = tensor
        elif name.endswith("_embeddings.weight"):
            scale = np.abs(tensor).max() / 127
            codes = (np.rint(tensor / scale) + 128).astype(np.uint8)
            tensors |= _quantised(name, codes, np.array(scale), np.array(128, np.uint8))
    for layer in range(_LAYERS):
        for part, number in _MATRICES.items():
            matrix = weights[f"encoder.layer.{layer}.{part}.weight"].T
            # Seven bits, since eight overflow on CPUs without VNNI.
            scales = np.abs(matrix).max(axis=0) / 63
            codes = np.ascontiguousarray(np.rint(matrix / scales), np.int8)
            name = f"onnx::MatMul_{number + _NUMBERS_A_LAYER * layer}"
            tensors |= _quantised(name, codes, scales, np.zeros(len(scales), np.int8))
    return tensors


def _quantised(name: str, *parts: NDArray[np.generic]) -> Tensors:
    return dict(
        zip((f"{name}_quantized", f"{name}_scale", f"{name}_zero_point"), parts, strict=True)
    )
