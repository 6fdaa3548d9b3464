"""docs/security.md says who may use each verb, hook and page, as the tested tables do."""

from collections import defaultdict
from pathlib import Path

import pytest
from django.contrib import admin

from tests.site import doors
from tests.site.doors import HOOKS_MAY, VERBS, name_and_action

PAGE = (Path(__file__).parents[2] / "docs" / "security.md").read_text()
ROWS = {
    "`reader` | 404": [doors.READ],
    "`agent` | 404": [doors.WRITE],
    "`operator` | 404": [doors.OPERATE],
    "`reader` | Its own share": [doors.ANY_TOKEN],
    "`agent` | Its own share": [doors.ANY_TOKEN._replace(reader=403)],
    "`reader` | 403": [doors.READ_ALL],
    "`agent` | 403": [doors.WRITE_ALL],
    "`operator` | 403": [doors.OPERATE_ALL, doors.NEO4J],
}


def spelled(kinds):
    """The verbs with these statuses. A remark is kept only where it changes who may call."""
    actions = defaultdict(list)
    for entry, (statuses, _) in sorted(VERBS.items()):
        plain = entry.partition(" (")[0]
        if statuses in kinds and (plain == entry or VERBS[plain][0] != statuses):
            name = name_and_action(entry)[0]
            actions[name].append(entry.removeprefix(name))
    return "; ".join(f"`{name}`{','.join(each)}" for name, each in actions.items())


def test_the_rows_leave_out_no_verb():
    assert {statuses for statuses, _ in VERBS.values()} == set().union(*ROWS.values())


@pytest.mark.parametrize("row", ROWS)
def test_each_verb_is_in_its_row(row):
    assert f"| {row} | {spelled(ROWS[row])} |" in PAGE.splitlines()


@pytest.mark.parametrize("hook", HOOKS_MAY)
def test_each_hook_has_its_row(hook):
    (row,) = (line for line in PAGE.splitlines() if line.startswith(f"| `prism hook {hook}` |"))

    for cell, holders in zip(row.split(" | ")[1:], HOOKS_MAY[hook], strict=True):
        least = next((role for role in ("reader", "agent") if role in holders), None)
        assert cell.startswith(f"With `{least}`" if least else "Nothing")


def test_each_list_of_the_review_ui_is_named():
    section = " ".join(PAGE.partition("### Pages")[2].partition("\n## ")[0].split())

    assert [each.title for each in admin.site._registry.values() if each.title not in section] == []
