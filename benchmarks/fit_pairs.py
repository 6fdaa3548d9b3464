"""`python -m benchmarks.fit_pairs FOLDER`: fits the weights by which records are paired.

It needs the embedding model and no server. Each project is judged by weights and a bar that were
fitted on the others, and the weights that it prints last are fitted on all.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Annotated
from uuid import uuid4

import django
import numpy as np
import typer
from numpy.typing import NDArray
from pgvector import HalfVector

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
django.setup()

from benchmarks.regression import logistic_regression  # noqa: E402
from benchmarks.sets import SetRecord, read_sets  # noqa: E402
from memory import pairing  # noqa: E402
from memory.index import embedder, neighbours, writer  # noqa: E402
from memory.index.arrays import Floats  # noqa: E402
from memory.index.shard import PassageRow, Shard  # noqa: E402
from memory.models import Record  # noqa: E402

# The share of plain writes that may be offered something, which sets the bar.
PLAIN_OFFERED = 0.35
# A note that only adds to an earlier one is a true pair too, but matters less.
WEIGHT_OF_ADDITIONS = 0.3


@dataclass(frozen=True)
class Write:
    """One note, and its shortlist of earlier ones."""

    note: SetRecord
    evidence: Floats
    is_followed_up: NDArray[np.bool_]


@dataclass(frozen=True)
class Fit:
    weights: NDArray[np.float64]
    bias: float

    def offered(self, write: Write) -> list[int]:
        scores = neighbours.scores(write.evidence, self.weights.tolist(), self.bias)
        best_first: list[int] = np.argsort(-scores).tolist()
        return best_first[: pairing.count_offered(scores[best_first].tolist())]


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    name: Annotated[str, typer.Option(help="The set, which has `outdates` labels.")] = "updates",
) -> None:
    data = next((each for each in read_sets(folder) if each.name == name), None)
    if data is None or len(data.groups()) < 2:
        raise SystemExit(f"{folder} needs a set called {name}, with two groups or more.")
    model = embedder.fetch_model()
    groups = {group: list(_writes(model, notes)) for group, notes in data.groups().items()}
    judged = []
    for group, writes in groups.items():
        fit = _fit([each for other in groups if other != group for each in groups[other]])
        judged += [(fit, write) for write in writes]
        _report(group, judged[-len(writes) :])
    _report("Cross-validated", judged)
    fit = _fit([write for _, write in judged])
    _report("Fitted on all", [(fit, write) for _, write in judged])
    typer.echo(f"WEIGHTS = {neighbours.Evidence(*fit.weights.round(2).tolist())}")
    typer.echo(f"BIAS = {fit.bias:.2f}")


def _writes(model: embedder.Embedder, notes: Sequence[SetRecord]) -> Iterator[Write]:
    """Each note against those before it, by its first passage."""
    shard = Shard("", model.signature)
    ids = np.array([note.id for note in notes])
    for number, note in enumerate(notes):
        draft = writer.drafts_of(Record(title=note.title or "", text=note.text))[0]
        probe = neighbours.Probe.of(draft.text, 0, draft.terms, model.embed(draft.text))
        cosines = shard.vectors.cosines(probe.vector)
        near = neighbours.nearest(cosines, np.ones(number, bool), neighbours.SHORTLIST)
        evidence = neighbours.evidence_for(shard, probe, near, cosines[near])
        yield Write(note, evidence, ids[near] == (note.follows or ""))
        vector = HalfVector(probe.vector).to_binary()
        row = PassageRow(number, uuid4(), 0, 1, draft.terms, vector, model.signature, "", None)
        shard.absorb([row])


def _fit(writes: Sequence[Write]) -> Fit:
    evidence = np.concatenate([write.evidence for write in writes], dtype=np.float64)
    labels = np.concatenate([write.is_followed_up for write in writes])
    shares = np.repeat(
        [WEIGHT_OF_ADDITIONS if write.note.leaves_true else 1 for write in writes],
        [len(write.evidence) for write in writes],
    )
    weights, _ = logistic_regression(evidence, labels, shares)
    plain = [write.evidence @ weights for write in writes if not write.note.follows]
    joint = [pairing.joint_score(sorted(scores, reverse=True)) for scores in plain]
    bar = np.quantile(joint, 1 - PLAIN_OFFERED, method="higher")
    return Fit(weights, -float(bar))


def _report(title: str, judged: Sequence[tuple[Fit, Write]]) -> None:
    found = [
        bool(each.is_followed_up[fit.offered(each)].any())
        for fit, each in judged
        if each.note.outdates
    ]
    plain = [bool(fit.offered(each)) for fit, each in judged if not each.note.follows]
    typer.echo(
        f"{title}: the outdated note is offered for {mean(found or [0]):.2f} of {len(found)}, "
        f"and something for {mean(plain or [0]):.2f} of {len(plain)} plain writes"
    )


if __name__ == "__main__":
    typer.run(main)
