"""A run's figures as tables, for the terminal and for the manual."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import rich.table
from rich.console import RenderableType
from rich.text import Text

from benchmarks.measures import Tally
from benchmarks.peers.results import Results, Times
from benchmarks.peers.targets import ratios

_QUIET_SHARE = 0.25
_MARKED_TABLE = re.compile(r"^(<!-- table: (\w+) -->\n)(?:\|.*\n)*", re.MULTILINE)

Figure = TypeVar("Figure")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]

    def for_terminal(self) -> rich.table.Table:
        table = rich.table.Table(*(rich.table.Column(Text(name)) for name in self.columns))
        for row in self.rows:
            table.add_row(*map(Text, row))
        return table

    def as_markdown(self) -> str:
        head, *body = (f"| {' | '.join(row)} |\n" for row in [self.columns, *self.rows])
        return "".join([head, "|---" * len(self.columns), "|\n", *body])


def tables(results: Results) -> dict[str, Table]:
    return {
        "quality": _quality(results),
        "small": _small(results),
        "costs": _costs(results),
        "scale": _scale(results),
        "upkeep": _upkeep(results),
        "targets": _targets(results),
    }


def report(results: Results) -> Iterator[RenderableType]:
    yield Text(f"{results.systems}. {results.machine}.\n")
    yield from (table.for_terminal() for table in tables(results).values() if table.rows)
    yield from map(Text, results.left_out)
    if results.busy_share > _QUIET_SHARE:
        yield Text(
            f"The machine was {results.busy_share:.0%} busy. That slows the peers, which embed on "
            "every core, far more than Prism: do not trust these times or their ratios."
        )


def with_tables(manual: str, results: Results) -> str:
    """The page, with this run's table under each `<!-- table: NAME -->`."""
    made = tables(results)
    if empty := [name for _, name in _MARKED_TABLE.findall(manual) if not made[name].rows]:
        raise SystemExit(f"This run has no figures for the table {empty[0]}. Run every part.")
    return _MARKED_TABLE.sub(lambda found: found[1] + made[found[2]].as_markdown(), manual)


def _quality(results: Results) -> Table:
    def scores(tally: Tally) -> str:
        return f"{tally.recall:.3f} / {tally.mrr:.3f}"

    return _by_row(
        "R@10 / MRR", {f"`{name}`": _cells(rows, scores) for name, rows in results.sets.items()}
    )


def _small(results: Results) -> Table:
    rows = results.small
    return _by_row(
        results.small_name,
        {
            "R@10": _cells(rows, lambda tally: f"{tally.recall:.3f}"),
            "MRR": _cells(rows, lambda tally: f"{tally.mrr:.3f}"),
            "Search p50 / p95": _cells(rows, lambda tally: _spread(Times.of(tally.milliseconds))),
        },
    )


def _costs(results: Results) -> Table:
    footprints = results.footprints
    return _by_row(
        f"With {results.large_records:,} records",
        {
            "Search p50 / p95": _cells(results.searches, _spread),
            "Write p50 / p95": _cells(results.writes, _spread),
            "Found at once": _cells(results.writes, lambda w: f"{w.found} of {w.looked_for}"),
            "Start": _cells(footprints, lambda each: _amount(each.start_seconds, "s")),
            "Idle": _cells(footprints, lambda each: _amount(each.idle_megabytes, "MB")),
            "After use": _cells(footprints, lambda each: _amount(each.used_megabytes, "MB")),
        },
    )


def _scale(results: Results) -> Table:
    sizes = {f"{size.records:,}": size for size in results.scale.sizes} if results.scale else {}
    return _by_row(
        "Records",
        {
            "Recall p50": _cells(sizes, lambda size: _amount(size.recall_p50, "ms")),
            "Recall p95": _cells(sizes, lambda size: _amount(size.recall_p95, "ms")),
            "Of the exact top ten": _cells(sizes, lambda size: f"{size.exactness:.1%}"),
            "Write p50": _cells(sizes, lambda size: _amount(size.write_p50, "ms")),
        },
    )


def _upkeep(results: Results) -> Table:
    rows = []
    if scale := results.scale:
        first, loaded = scale.first_recalls, scale.sizes[0].records
        rows = [
            [f"A `forget`, at {first.records:,}", _amount(first.forget, "ms")],
            [f"Loading {loaded:,}, as a share of the model's rate", f"{scale.loading_share:.0%}"],
        ]
    return Table(["Measure", "Result"], rows)


def _targets(results: Results) -> Table:
    return Table(
        ["Measure", "Prism", "Against", "Ratio", "Target"],
        [
            [
                ratio.measure,
                _amount(ratio.own, ratio.unit),
                f"{_amount(ratio.other, ratio.unit)}, {ratio.against}",
                f"{ratio.value:.2f}",
                f"{ratio.at_most:g}{', missed' * (ratio.value > ratio.at_most)}"
                if ratio.at_most
                else "",
            ]
            for ratio in ratios(results)
        ],
    )


def _cells(figures: Mapping[str, Figure], shown: Callable[[Figure], str]) -> dict[str, str]:
    return {name: shown(figure) for name, figure in figures.items()}


def _by_row(corner: str, columns: Mapping[str, Mapping[str, str]]) -> Table:
    names = dict.fromkeys(name for cells in columns.values() for name in cells)
    rows = [[name, *(cells.get(name, "") for cells in columns.values())] for name in names]
    return Table([corner, *columns], rows)


def _spread(times: Times) -> str:
    return f"{_number(times.p50)} / {_amount(times.p95, 'ms')}"


def _amount(value: float, unit: str) -> str:
    return f"{_number(value)} {unit}"


def _number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1}f}"
