"""`python -m benchmarks.fit_ranking FOLDER`: fits the ranking, and tests each feature.

It needs the embedding model and no server. Every figure is of queries whose weights were fitted on
other projects. The constants and the weights that it prints last are fitted on all.
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path
from types import ModuleType
from typing import Annotated, NamedTuple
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
from memory.index.corpus import Corpus  # noqa: E402
from prism_host.protocol.errors import PrismError  # noqa: E402
from recall import context, features, legs, ranking  # noqa: E402
from recall.features import Features  # noqa: E402

FOLDS = 5
# In place of a fold's number, where none is held out.
NO_FOLD = -1
# The fit sees this many of a query's records, the likeliest. The figures are of all.
CANDIDATES = 200
# A slight pull towards zero, for a feature that the sets say little about.
PULL = 0.001

# The constants inside the features, each with the values to choose from.
CHOICES: dict[tuple[ModuleType, str], tuple[float, ...]] = {
    (context, "REACH"): (1, 2, 3, 4),
    (context, "LEAST_COHESION"): (0.05, 0.1, 0.15, 0.2, 0.3),
    (features, "FULL_TURN"): (15, 30, 60),
    (features, "COMMON_SUBJECT"): (0.03, 0.1, 0.3),
    (legs, "KEYWORD_WEIGHT"): (0.25, 0.35, 0.5, 0.7),
    (legs, "CHANCE_COSINE"): (0, 0.035, 0.07, 0.1),
}
# A constant keeps its value unless another lowers the loss by this many standard errors, and finds
# no fewer of the answers.
CLEAR_GAIN = 2

Weights = NDArray[np.float64]
# A value for each of the `CHOICES`.
Constants = tuple[float, ...]


@dataclass(frozen=True)
class Asking:
    set_name: str
    fold: int
    corpus: Corpus
    query: str
    relevant: list[int]
    # A note that was once right is as near to the query as the right one, so the fit ignores it.
    outdated: list[int]


class Example(NamedTuple):
    asking: Asking
    # A row of features for each record of the project.
    rows: Floats


class Fit(NamedTuple):
    weights: Weights
    # What each query that it was fitted on adds to the loss.
    losses: Weights
    # The sum of their R@10, each set counting as in the loss.
    recall: float
    # The first hits of each query that was held out.
    found: list[tuple[Asking, list[int]]]

    def beats(self, other: "Fit") -> bool:
        gains = other.losses - self.losses
        noise = gains.std() * math.sqrt(len(gains))
        return bool(gains.sum() > CLEAR_GAIN * noise and self.recall >= other.recall)


def main(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    try:
        with Indexer() as indexer:
            askings = list(_askings(indexer, read_sets(folder)))
    except PrismError as error:
        raise SystemExit(str(error)) from None
    names = sorted({each.set_name for each in askings})
    typer.echo(f"| R@10 / MRR | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    in_use = np.array(ranking.WEIGHTS)
    examples = _examples(indexer, askings)
    _report("The ranking in use, not held out", _found(examples, in_use))

    chosen = _choose_constants(indexer, askings)
    held_out = (each for fold in range(FOLDS) for each in chosen[fold][1].found)
    _report("With the constants held out too", held_out)

    constants, fit = chosen[NO_FOLD]
    with _using(constants):
        examples = _examples(indexer, askings)
        _cross_validate("All features", examples)
        for name in Features._fields:
            _cross_validate(f"Without `{name}`", examples, without=name)
        examples = _examples(indexer, askings, weighted=False)
        _cross_validate("With the query's words counting alike", examples)
        with patch.object(context, "LEAST_COHESION", math.inf):
            _cross_validate("With context from threads alone", _examples(indexer, askings))

    typer.echo()
    for place, (module, name) in enumerate(CHOICES):
        by_fold = ", ".join(str(chosen[fold][0][place]) for fold in range(FOLDS))
        typer.echo(f"{module.__name__}.{name} = {constants[place]}  # By fold: {by_fold}")
    scaled = zip(Features._fields, fit.weights / fit.weights[0], strict=True)
    typer.echo(f"WEIGHTS = Features({', '.join(f'{name}={each:.2f}' for name, each in scaled)})")


def _askings(indexer: Indexer, sets: Sequence[RetrievalSet]) -> Iterator[Asking]:
    """A set that has threads is also taken without its threads and dates."""
    for data in sets:
        groups = data.groups()
        has_threads = any(record.thread for record in data.records)
        for has_context in [True, False] if has_threads else [True]:
            name = data.name if has_context else f"{data.name}, bare"
            for place, (group, records) in enumerate(groups.items()):
                corpus = indexer.corpus(records, context=has_context)
                for turn, query in enumerate(each for each in data.queries if each.group == group):
                    # A set of one project can only be divided by query.
                    fold = (place if len(groups) > 1 else turn) % FOLDS
                    yield Asking(name, fold, corpus, query.query, *_labels(query, records))


def _labels(query: SetQuery, records: Sequence[SetRecord]) -> tuple[list[int], list[int]]:
    relevant = [number for number, each in enumerate(records) if each.id in query.relevant]
    stale = [number for number, each in enumerate(records) if each.id == query.stale]
    # A rule puts a successor above what it replaced, so the ranking need only find that.
    if stale and any(query.stale in each.supersedes for each in records):
        return stale, []
    if not relevant:
        raise SystemExit(f"No record of {query.group} has an id among {query.relevant}.")
    return relevant, stale


def _examples(
    indexer: Indexer, askings: Sequence[Asking], *, weighted: bool = True
) -> list[Example]:
    examples = []
    for each in askings:
        searched = indexer.search(each.corpus, each.query, weighted=weighted)
        measured = features.measure(each.corpus, searched.legs, searched.traits)
        examples.append(Example(each, np.column_stack(measured)))
    return examples


def _using(constants: Constants) -> ExitStack:
    patches = ExitStack()
    for (module, name), value in zip(CHOICES, constants, strict=True):
        patches.enter_context(patch.object(module, name, value))
    return patches


def _choose_constants(
    indexer: Indexer, askings: Sequence[Asking]
) -> dict[int, tuple[Constants, Fit]]:
    """By the fold that is held out. Each constant in turn tries all its values."""
    folds = [NO_FOLD, *range(FOLDS)]

    @cache
    def fits(constants: Constants) -> dict[int, Fit]:
        with _using(constants):
            training = Training(_examples(indexer, askings))
        return {fold: training.fit(held_out=fold) for fold in folds}

    chosen = {}
    for fold in folds:
        best: Constants = tuple(getattr(module, name) for module, name in CHOICES)
        for place, values in enumerate(CHOICES.values()):
            others = [(*best[:place], each, *best[place + 1 :]) for each in values]
            better = [each for each in others if fits(each)[fold].beats(fits(best)[fold])]
            totals = {each: fits(each)[fold].losses.sum() for each in better}
            best = min(totals, key=totals.__getitem__, default=best)
        chosen[fold] = best, fits(best)[fold]
    return chosen


class Training:
    """A softmax over each query's records, which is to favour the relevant ones."""

    def __init__(self, examples: Sequence[Example], without: str = "") -> None:
        self._examples = examples
        # The loss has one minimum, so starting from another fold's weights only saves steps.
        self._last = np.zeros(len(Features._fields))
        self._rows = np.zeros((len(examples), CANDIDATES, len(Features._fields)), np.float32)
        self._wanted = np.zeros(self._rows.shape[:2], np.float32)
        self._is_there = np.zeros(self._rows.shape[:2], bool)
        for place, (asking, rows) in enumerate(examples):
            measured = Features(*rows.T)
            likely = measured.meaning + measured.keywords + measured.context + measured.date
            likely[asking.outdated] = -np.inf
            chosen = np.argsort(-likely)[: min(CANDIDATES, len(likely) - len(asking.outdated))]
            self._rows[place, : len(chosen)] = rows[chosen]
            self._wanted[place, : len(chosen)] = np.isin(chosen, asking.relevant)
            self._is_there[place, : len(chosen)] = True
        self._rows[..., np.array(Features._fields) == without] = 0
        found = self._wanted.sum(axis=1)
        self._wanted /= np.maximum(found, 1)[:, None]
        self._has_answer = found > 0
        # A set counts by the root of its size: a large one says more, and drowns no other.
        sizes = Counter(each.asking.set_name for each in examples)
        self._shares = 1 / np.sqrt([sizes[each.asking.set_name] for each in examples])
        self._folds = np.array([each.asking.fold for each in examples])

    def fit(self, held_out: int) -> Fit:
        is_fitted = self._folds != held_out
        weights = self._weights(self._shares * is_fitted * self._has_answer)
        losses = self._shares * [_loss(each, weights) for each in self._examples]
        found = _found(self._examples, weights)
        recalls = [len({*hits} & {*each.relevant}) / len(each.relevant) for each, hits in found]
        recall = float(self._shares * is_fitted @ recalls)
        return Fit(weights, losses[is_fitted], recall, [*compress(found, ~is_fitted)])

    def _weights(self, by_query: Weights) -> Weights:
        """By Newton's method."""
        shares = by_query.astype(np.float32)[:, None]
        flat = self._rows.reshape(-1, self._rows.shape[2])
        weights = self._last.copy()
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
        self._last = weights
        return weights


def _loss(example: Example, weights: Weights) -> float:
    """Over all its records, since other constants would make other ones the likeliest."""
    scores = example.rows @ weights.astype(np.float32)
    wanted = scores[example.asking.relevant].mean()
    scores[example.asking.outdated] = -np.inf
    best = scores.max()
    return float(np.log(np.exp(scores - best).sum()) + best - wanted)


def _found(examples: Iterable[Example], weights: Weights) -> list[tuple[Asking, list[int]]]:
    return [
        (asking, ranking.best_first(rows @ weights.astype(np.float32), TOP).tolist())
        for asking, rows in examples
    ]


def _cross_validate(title: str, examples: Sequence[Example], without: str = "") -> None:
    training = Training(examples, without)
    _report(title, (each for fold in range(FOLDS) for each in training.fit(fold).found))


def _report(title: str, found: Iterable[tuple[Asking, list[int]]]) -> None:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for asking, hits in found:
        tallies[asking.set_name].add(list(map(str, hits)), 0, list(map(str, asking.relevant)))
    figures = (f"{each.recall:.3f} / {each.mrr:.3f}" for _, each in sorted(tallies.items()))
    typer.echo(f"| {title} | {' | '.join(figures)} |")


if __name__ == "__main__":
    typer.run(main)
