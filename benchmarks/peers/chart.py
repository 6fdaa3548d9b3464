"""Quality and search time on the small size, as two panels of bars that start at zero."""

from collections.abc import Iterator
from html import escape

from benchmarks.measures import Tally
from benchmarks.peers.results import Results

_WIDTH, _LINE, _MARGIN = 900, 26, 20
# Where each panel's bars start, and the length of a full one.
_RECALL_X, _TIME_X, _BAR = 280, 585, 220

# It paints its own background, so that it reads on a page of either shade.
_STYLE = """
svg { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff; stroke: #d1d9e0 } .track { fill: #eff2f5 } .note { fill: #59636e }
.own { fill: #6e40c9 } .peer { fill: #8c959f } .strong { font-weight: 600 }
@media (prefers-color-scheme: dark) {
  svg { fill: #f0f6fc }
  .page { fill: #0d1117; stroke: #3d444d } .track { fill: #1c2129 } .note { fill: #9198a1 }
  .own { fill: #ab7df8 } .peer { fill: #656c76 }
}
"""


def chart(results: Results) -> str:
    rows = results.small
    slowest = max(quality.percentile(50) for quality in rows.values())
    y = _MARGIN + 12
    marks = [
        _text(_RECALL_X, y, "Recall in the top 10 (higher is better)", "strong"),
        _text(_TIME_X, y, "Median search time (lower is better)", "strong"),
    ]
    for reranks, heading in {False: "Without a reranker", True: "With a reranker"}.items():
        names = [name for name in rows if (name in results.reranking_rows) == reranks]
        if names:
            y += _LINE + 4
            marks.append(_text(_MARGIN, y, heading, "note"))
        for name in sorted(names, key=lambda name: -rows[name].recall):
            y += _LINE
            marks += _row(y, name, rows[name], slowest, is_own=name in results.own_rows)
    y += 14
    for note in _notes(results):
        y += 19
        marks.append(_text(_MARGIN, y, note, "note"))
    height = y + _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img">',
            "<title>Recall and search time of Prism and its peers</title>",
            f"<style>{_STYLE}</style>",
            f'<rect class="page" x=".5" y=".5" width="{_WIDTH - 1}" height="{height - 1}" rx="6"/>',
            *marks,
            "</svg>\n",
        ]
    )


def _row(y: int, name: str, quality: Tally, slowest: float, *, is_own: bool) -> Iterator[str]:
    weight, colour = ("strong", "own") if is_own else ("", "peer")
    recall, time = _BAR * quality.recall, _BAR * quality.percentile(50) / slowest
    yield _text(_MARGIN, y, name, weight)
    yield _bar(_RECALL_X, y, _BAR, "track")
    yield _bar(_RECALL_X, y, recall, colour)
    yield _text(_RECALL_X + _BAR + 6, y, f"{quality.recall:.3f}", weight)
    yield _bar(_TIME_X, y, time, colour)
    yield _text(_TIME_X + time + 6, y, f"{quality.percentile(50):,.0f} ms", weight)


def _notes(results: Results) -> list[str]:
    queries = len(next(iter(results.small.values())).shares)
    return [
        f"{queries} queries ({results.small_name}), all-MiniLM-L6-v2, no LLM. "
        "The peers were given no thread or date.",
        f"{results.systems}. {results.machine}.",
    ]


def _bar(x: int, y: int, length: float, style: str) -> str:
    return f'<rect class="{style}" x="{x}" y="{y - 13}" width="{length:.1f}" height="17" rx="2"/>'


def _text(x: float, y: int, words: str, style: str) -> str:
    return f'<text class="{style}" x="{x:.0f}" y="{y}">{escape(words)}</text>'
