"""`python -m benchmarks.fit_ranking FOLDER`: fits the ranking's weights, and tests each feature.

It needs the embedding model and no server. Every figure is of queries whose weights were fitted on
other projects. The weights that it prints last are fitted on all.
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import django
import numpy as np
import typer
from numpy.typing import NDArray

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
django.setup()

from benchmarks.measures import Tally  # noqa: E402
from benchmarks.offline import Indexer  # noqa: E402
from benchmarks.sets import RetrievalSet, SetQuery, SetRecord, read_sets  # noqa: E402
from benchmarks.systems import TOP  # noqa: E402
from memory.index.arrays import Floats  # noqa: E402
from prism_host.protocol.errors import PrismError  # noqa: E402
from recall import context, features, ranking  # noqa: E402
from recall.features import Features  # noqa: E402

FOLDS = 5
# The fit sees this many of a query's records, the likeliest. The figures are of all.
CANDIDATES = 200
# A slight pull towards zero, for a feature that the sets say little about.
PULL = 0.001

Weights = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    """One query, and a row of features for each record of its project."""

    set_name: str
    fold: int
    rows: Floats
    relevant: list[int]
    # A note that was once right is as near to the query as the right one, so the fit ignores it.
    outdated: list[int]


def main(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    try:
        sets = read_sets(folder)
        with Indexer() as indexer:
            examples = list(_examples(indexer, sets))
            unweighted = list(_examples(indexer, sets, weighted=False))
            with patch.object(context, "LEAST_COHESION", math.inf):
                threads_only = list(_examples(indexer, sets))
    except PrismError as error:
        raise SystemExit(str(error)) from None
    names = list(dict.fromkeys(each.set_name for each in examples))
    typer.echo(f"| R@10 / MRR | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    in_use = np.array(ranking.WEIGHTS)
    _report("The weights in use, not held out", examples, [in_use] * FOLDS)
    _cross_validate("All features", examples)
    for name in Features._fields:
        _cross_validate(f"Without `{name}`", examples, without=name)
    _cross_validate("With the query's words counting alike", unweighted)
    _cross_validate("With context from threads alone", threads_only)
    weights = Training(examples).fit()
    scaled = zip(Features._fields, weights / weights[0], strict=True)
    typer.echo(f"\nWEIGHTS = Features({', '.join(f'{name}={each:.2f}' for name, each in scaled)})")


def _examples(
    indexer: Indexer, sets: Sequence[RetrievalSet], *, weighted: bool = True
) -> Iterator[Example]:
    """A set that has threads is also taken without its threads and dates."""
    for data in sets:
        groups = data.groups()
        has_threads = any(record.thread for record in data.records)
        for has_context in [True, False] if has_threads else [True]:
            name = data.name if has_context else f"{data.name}, bare"
            for place, (group, records) in enumerate(groups.items()):
                corpus = indexer.corpus(records, context=has_context)
                for turn, query in enumerate(each for each in data.queries if each.group == group):
                    legs, traits, _ = indexer.search(corpus, query.query, weighted=weighted)
                    measured = features.measure(corpus, legs, traits)
                    # A set of one project can only be divided by query.
                    fold = (place if len(groups) > 1 else turn) % FOLDS
                    yield Example(name, fold, np.column_stack(measured), *_labels(query, records))


def _labels(query: SetQuery, records: Sequence[SetRecord]) -> tuple[list[int], list[int]]:
    relevant = [number for number, each in enumerate(records) if each.id in query.relevant]
    stale = [number for number, each in enumerate(records) if each.id == query.stale]
    # A rule puts a successor above what it replaced, so the ranking need only find that.
    if stale and any(query.stale in each.supersedes for each in records):
        return stale, []
    if not relevant:
        raise SystemExit(f"No record of {query.group} has an id among {query.relevant}.")
    return relevant, stale


class Training:
    """A softmax over each query's records, which is to favour the relevant ones."""

    def __init__(self, examples: Sequence[Example], without: str = "") -> None:
        self._rows = np.zeros((len(examples), CANDIDATES, len(Features._fields)), np.float32)
        self._wanted = np.zeros(self._rows.shape[:2], np.float32)
        self._is_there = np.zeros(self._rows.shape[:2], bool)
        for place, example in enumerate(examples):
            measured = Features(*example.rows.T)
            likely = measured.meaning + measured.keywords + measured.context + measured.date
            likely[example.outdated] = -np.inf
            chosen = np.argsort(-likely)[: min(CANDIDATES, len(likely) - len(example.outdated))]
            self._rows[place, : len(chosen)] = example.rows[chosen]
            self._wanted[place, : len(chosen)] = np.isin(chosen, example.relevant)
            self._is_there[place, : len(chosen)] = True
        self._rows[..., np.array(Features._fields) == without] = 0
        found = self._wanted.sum(axis=1)
        self._wanted /= np.maximum(found, 1)[:, None]
        # A set counts by the root of its size: a large one says more, and drowns no other.
        sizes = Counter(each.set_name for each in examples)
        self._shares = (found > 0) / np.sqrt([sizes[each.set_name] for each in examples])
        self._folds = np.array([each.fold for each in examples])

    def fit(self, held_out: int = -1) -> Weights:
        """By Newton's method."""
        shares = (self._shares * (self._folds != held_out)).astype(np.float32)[:, None]
        flat = self._rows.reshape(-1, self._rows.shape[2])
        weights = np.zeros(flat.shape[1])
        for _ in range(50):
            scores = np.where(self._is_there, self._rows @ weights.astype(np.float32), -np.inf)
            chances = np.exp(scores - scores.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
            slope = (shares * (self._wanted - chances)).ravel() @ flat - PULL * weights
            expected = (chances[:, None] @ self._rows)[:, 0]
            curvature = (flat * (shares * chances).reshape(-1, 1)).T @ flat
            curvature -= (shares * expected).T @ expected
            step = np.linalg.solve(curvature + PULL * np.eye(len(weights)), slope)
            # Far from the best weights, a whole step overshoots.
            weights += step / max(1, np.abs(step).max() / 2)
            if np.abs(step).max() < 0.01:
                break
        return weights


def _cross_validate(title: str, examples: Sequence[Example], without: str = "") -> None:
    training = Training(examples, without)
    _report(title, examples, [training.fit(held_out=fold) for fold in range(FOLDS)])


def _report(title: str, examples: Sequence[Example], by_fold: Sequence[Weights]) -> None:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for each in examples:
        found = ranking.best_first(each.rows @ by_fold[each.fold].astype(np.float32), TOP)
        tallies[each.set_name].add(list(map(str, found)), 0, list(map(str, each.relevant)))
    figures = (f"{tally.recall:.3f} / {tally.mrr:.3f}" for tally in tallies.values())
    typer.echo(f"| {title} | {' | '.join(figures)} |")


if __name__ == "__main__":
    typer.run(main)
