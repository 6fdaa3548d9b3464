"""`python -m benchmarks.fit_relevance FOLDER`: fits the weights that tell if a hit is relevant.

It needs the embedding model and no server. Each project is asked its own questions, the other
projects' and idle prompts, whole and in samples of its notes.
"""

import os
import random
from collections import Counter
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
from memory.index.arrays import Floats  # noqa: E402
from recall import prompts, ranking, relevance  # noqa: E402

# The samples' sizes, and how many of each are drawn.
SAMPLES = {4: 6, 40: 3}
# The share of other projects' questions that is to get nothing, which sets the bar.
SILENCE = 0.93

_IDLE = Path(__file__).with_name("prompts") / "idle.development.txt"


@dataclass(frozen=True)
class Asking:
    """One prompt in one project, and a row of evidence for each of its hits."""

    group: str
    # None for the whole project.
    sample_size: int | None
    is_foreign: bool
    evidence: Floats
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
    in_use = np.array(relevance.WEIGHTS), relevance.BIAS
    _report("The weights in use", askings, dict.fromkeys(held_out, in_use))
    _report("Cross-validated", askings, held_out)
    weights, bias = _fit(askings)
    typer.echo(f"WEIGHTS = {relevance.Evidence(*weights.round(1).tolist())}\nBIAS = {bias:.1f}")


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
    """The first right hit of each question, against the first hit of each prompt that has none."""
    known = [each for each in askings if each.right or each.right is None]
    evidence = np.array([each.evidence[(each.right or [0])[0]] for each in known], np.float64)
    # A sample seldom holds the answer, but a small project is asked about what it does hold.
    sorts = [(each.sample_size, bool(each.right)) for each in known]
    counts = Counter(sorts)
    shares = np.array([counts[None, is_right] / counts[size, is_right] for size, is_right in sorts])
    return logistic_regression(evidence, np.array([bool(each.right) for each in known]), shares)


def _report(title: str, askings: Sequence[Asking], fits: dict[str, tuple[Numbers, float]]) -> None:
    def best(asking: Asking) -> float:
        weights, bias = fits[asking.group]
        return float((asking.evidence @ weights).max()) + bias

    whole = [each for each in askings if each.sample_size is None]
    bar = np.quantile([best(each) for each in whole if each.is_foreign], SILENCE)
    given = [bool(each.right and best(each) > bar) for each in whole if each.right is not None]
    typer.echo(
        f"{title}: at a bar of {bar:.1f}, which silences {SILENCE} of other projects' questions, "
        f"the right or the outdated note is given for {mean(given):.2f} of {len(given)}"
    )


if __name__ == "__main__":
    typer.run(main)
