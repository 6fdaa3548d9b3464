"""`python -m benchmarks.fit_relevance FOLDER`: fits the weights that tell if a hit is relevant.

It needs the embedding model and no server. Each project is asked its own questions, the other
projects' and idle prompts, whole and in samples of its notes.
"""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Annotated

import django
import numpy as np
import typer

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
django.setup()

from benchmarks.offline import Indexer  # noqa: E402
from benchmarks.regression import Numbers, logistic_regression  # noqa: E402
from benchmarks.sets import RetrievalSet, SetRecord, read_sets  # noqa: E402
from recall import prompts, ranking, relevance  # noqa: E402
from recall.relevance import Evidence  # noqa: E402

# The samples' sizes, and how many of each are drawn.
SAMPLES = {4: 6, 40: 3}
# The share of other projects' questions whose best hit stays under 0, in a project of any size.
SILENCE = 0.92
# The same for the other bars, in a whole project.
BARS = {"WEAK": 0.9, "FAIR": 0.7, "FAINT": 0.45}
# Strong, since a few projects say little of others. Their own questions seldom have a new name.
PULL = 30

_SIZE = Evidence._fields.index("log_passages")
_IDLE = Path(__file__).with_name("prompts") / "idle.development.txt"


@dataclass(frozen=True)
class Asking:
    """One prompt in one project, and a row of evidence for each of its hits."""

    group: str
    # None for the whole project.
    sample_size: int | None
    is_foreign: bool
    evidence: Numbers
    # The hits that answer it, or once did. None if it is not this project's question.
    right: list[int] | None


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    name: Annotated[str, typer.Option(help="The set, whose groups are unrelated.")] = "updates",
) -> None:
    data = next((each for each in read_sets(folder) if each.name == name), None)
    if data is None or len(data.groups()) < 2:
        raise SystemExit(f"{folder} needs a set called {name}, with two groups or more.")
    with Indexer() as indexer:
        askings = list(_askings(indexer, data))
    held_out = {
        group: _fit([each for each in askings if each.group != group]) for group in data.groups()
    }
    weights, bias = fitted = _fit(askings)
    in_use = np.array(relevance.WEIGHTS), relevance.BIAS
    _report("The weights in use", askings, dict.fromkeys(held_out, in_use))
    _report("Fitted on all", askings, dict.fromkeys(held_out, fitted))
    _report("Held out", askings, held_out)
    typer.echo(f"\nWEIGHTS = {Evidence(*weights.tolist())}\nBIAS = {bias}")
    foreign = [_best(each, *fitted) for each in askings if each.is_foreign and not each.sample_size]
    for bar, share in BARS.items():
        typer.echo(f"{bar} = {np.quantile(foreign, share):.1f}")


def _askings(indexer: Indexer, data: RetrievalSet) -> Iterator[Asking]:
    chance = random.Random(0)
    idle = filter(prompts.pieces_of, _IDLE.read_text(encoding="utf-8").splitlines())
    asked = [(each.query, each) for each in data.queries] + [(each, None) for each in idle]
    for group, whole in data.groups().items():
        samples: list[Sequence[SetRecord]] = [whole]
        for size, count in SAMPLES.items():
            samples += [chance.sample(whole, min(size, len(whole))) for _ in range(count)]
        for notes in samples:
            corpus = indexer.corpus(notes)
            for text, query in asked:
                legs, traits, times = indexer.search(corpus, text)
                scores = ranking.by_score(ranking.parts_of_scores(corpus, legs, traits), times)
                hits = ranking.best_first(scores, prompts.MOST_HITS)
                evidence, _ = relevance.evidence_for(hits, text, corpus, legs)
                right = None
                if query and query.group == group:
                    ids = {*query.relevant, query.stale}
                    right = [place for place, hit in enumerate(hits) if notes[hit].id in ids]
                is_foreign = bool(query) and right is None
                sample_size = None if notes is whole else len(notes)
                yield Asking(group, sample_size, is_foreign, evidence, right)


def _fit(askings: Sequence[Asking]) -> tuple[Numbers, float]:
    """The right hits of the questions, against every hit of the prompts that have no answer."""
    rows, sorts = [], []
    for each in askings:
        rows.append(each.evidence if each.right is None else each.evidence[each.right])
        sorts += [(each.sample_size, each.right is not None)] * len(rows[-1])
    # A sample seldom holds the answer, but a small project is asked about what it does hold.
    counts = Counter(sorts)
    shares = np.array([counts[None, is_right] / counts[size, is_right] for size, is_right in sorts])
    labels = np.array([is_right for _, is_right in sorts])
    weights, _ = logistic_regression(np.concatenate(rows), labels, shares, PULL)
    return _levelled(weights.round(1), askings)


def _levelled(weights: Numbers, askings: Sequence[Asking]) -> tuple[Numbers, float]:
    """With the weight of a project's size, and the bias, that keep `SILENCE` at every size."""
    weights[_SIZE] = 0
    by_project = defaultdict(list)
    for each in askings:
        if each.is_foreign and len(each.evidence):
            by_project[each.group, each.sample_size].append(each)
    sizes = [mean(each.evidence[0, _SIZE] for each in asked) for asked in by_project.values()]
    bars = [
        np.quantile([_best(each, weights, 0) for each in asked], SILENCE)
        for asked in by_project.values()
    ]
    slope, start = np.polyfit(sizes, bars, 1)
    weights[_SIZE] = round(-slope, 2)
    return weights, round(float(-start), 1)


def _best(asking: Asking, weights: Numbers, bias: float) -> float:
    return float((asking.evidence @ weights).max(initial=-np.inf)) + bias


def _report(title: str, askings: Sequence[Asking], fits: dict[str, tuple[Numbers, float]]) -> None:
    typer.echo(f"{title}:")
    for size in (None, *SAMPLES):
        passes = [
            (each, _best(each, *fits[each.group]) >= 0)
            for each in askings
            if each.sample_size == size
        ]
        # A sample is judged only on the questions whose note it holds and ranks among the hits.
        given = [
            is_given and bool(each.right)
            for each, is_given in passes
            if each.right or (each.right is not None and size is None)
        ]
        silent = [not is_given for each, is_given in passes if each.is_foreign]
        typer.echo(
            f"  With {size or 'all'} notes, the right or the outdated one is given for "
            f"{sum(given)} of {len(given)} questions, and none for {mean(silent):.2f} of others'"
        )


if __name__ == "__main__":
    typer.run(main)
