"""The search for slow regular expressions. `python -m benchmarks.expressions` does the timing."""

import re

import pytest

from benchmarks.expressions import SHORT_INPUT, all_expressions, attacks_on


def test_each_exemption_names_an_expression_that_exists():
    names = [each.name for each in all_expressions()]
    assert [each for each in SHORT_INPUT if not any(name.startswith(each) for name in names)] == []


@pytest.mark.parametrize(
    ("pattern", "attack"),
    [
        (r"<!--.*?-->", ("", "<!-- ")),
        (r"\|[\s:|-]*-[\s:|-]*\Z", ("|", "-")),
        (r"[-=]+>", ("", "=")),
    ],
)
def test_the_text_that_slows_an_expression_is_among_those_tried(pattern, attack):
    assert attack in attacks_on(re.compile(pattern))
