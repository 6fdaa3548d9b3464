"""Prism's targets, each as a ratio of two figures from one step of a run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from benchmarks.peers.mem0 import Mem0
from benchmarks.peers.memory_service import MemoryService
from benchmarks.peers.prism import DEEP, IN_CHECKOUT, NAME
from benchmarks.peers.results import Results


@dataclass(frozen=True)
class Ratio:
    measure: str
    own: float
    against: str
    other: float
    unit: str
    at_most: float | None

    @property
    def value(self) -> float:
        return self.own / self.other


def ratios(results: Results) -> Iterator[Ratio]:
    def beside(
        measure: str,
        figures: Mapping[str, float],
        own: str,
        peer: str | None,
        unit: str,
        at_most: float | None,
    ) -> Iterator[Ratio]:
        """With no peer named, it is the fastest of those that rerank if `own` does."""
        alike = [
            name
            for name in figures
            if name not in results.own_rows
            and (name in results.reranking_rows) == (own in results.reranking_rows)
        ]
        peer = peer or min(alike, key=figures.__getitem__, default="")
        if own in figures and peer in figures:
            yield Ratio(measure, figures[own], peer, figures[peer], unit, at_most)

    idle = {name: each.idle_megabytes for name, each in results.footprints.items()}
    starts = {name: each.start_seconds for name, each in results.footprints.items()}
    searches = {name: each.p50 for name, each in results.searches.items()}
    writes = {name: each.p50 for name, each in results.writes.items()}
    small = {name: tally.percentile(50) for name, tally in results.small.items()}
    yield from beside("Idle memory, all processes", idle, NAME, MemoryService.name, "MB", 1.25)
    yield from beside("Start, until a recall answers", starts, NAME, MemoryService.name, "s", 1)
    yield from beside("Recall p50, in a checkout", searches, IN_CHECKOUT, None, "ms", 0.33)
    yield from beside(f"Deep recall p50, {results.small_name}", small, DEEP, None, "ms", 0.5)
    yield from beside("Write p50", writes, NAME, Mem0.name, "ms", 0.8)
    yield from beside("Write p50, in a checkout", writes, IN_CHECKOUT, Mem0.name, "ms", None)
    if facts := results.facts:
        few = f"with {facts.few_facts:,}"
        for verb, times in {
            "prism_fact": facts.one_prop,
            "prism_transition": facts.many_props,
        }.items():
            measure = f"`{verb}` p50, with {facts.many_facts:,} facts"
            yield Ratio(measure, times.many, few, times.few, "ms", 1.5)
    if scale := results.scale:
        smallest, *_, largest = scale.sizes
        measure, against = f"Recall p50 at {largest.records:,}", f"at {smallest.records:,}"
        yield Ratio(measure, largest.recall_p50, against, smallest.recall_p50, "ms", 3)
        first = scale.first_recalls
        [warm] = [size.recall_p50 for size in scale.sizes if size.records == first.records]
        for event, time in {"restart": first.after_restart, "`forget`": first.after_forget}.items():
            measure = f"First recall after a {event}, at {first.records:,}"
            yield Ratio(measure, time, "a warm one", warm, "ms", 10)
