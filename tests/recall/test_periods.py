from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from prism_host.protocol.headers import Origin
from recall.periods import relative_periods
from tests.fixtures import AGENT
from tests.memory.recalling import Memory

# A Tuesday, two days after the clocks went forward.
NOW = datetime(2026, 3, 31, 15, tzinfo=ZoneInfo("Europe/Oslo"))


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("What did we fix Yesterday?", "03-30 00", "03-31 00"),
        ("today's deploy", "03-31 00", "04-01 00"),
        ("the day before yesterday", "03-29 00", "03-30 00"),
        ("3 days ago", "03-28 00", "03-29 00"),
        ("twenty-one days ago", "03-10 00", "03-11 00"),
        ("a few days ago", "03-26 00", "03-30 00"),
        ("2 hours ago", "03-31 12", "03-31 14"),
        ("last night", "03-30 17", "03-31 06"),
        ("last Friday", "03-27 00", "03-28 00"),
        ("over the weekend", "03-28 00", "03-30 00"),
        ("last week", "03-23 00", "03-30 00"),
        ("this week", "03-30 00", "04-06 00"),
        ("last month", "02-01 00", "03-01 00"),
        ("in the last 3 days", "03-28 00", "03-31 15"),
        ("the past week", "03-24 00", "03-31 15"),
        ("since Friday", "03-27 00", "03-31 15"),
    ],
)
def test_a_relative_time_is_a_period(query, start, end):
    (period,) = relative_periods(query, NOW)
    assert [f"{edge:%m-%d %H}" for edge in period] == [start, end]


@pytest.mark.parametrize(
    "query", ["date.today()", "get_today", '"yesterday"', "the last commit", "9999 years ago"]
)
def test_what_is_no_relative_time_names_no_period(query):
    assert list(relative_periods(query, NOW)) == []


def test_yesterday_is_not_the_day_of_an_old_note_that_says_so(memory):
    now = timezone.localtime()
    memory.store("Yesterday we fixed the cron job.", occurred_at="2020-01-01")
    memory.store("Fixed the export.")
    wanted = memory.store("Fixed the login loop.", occurred_at=(now - timedelta(1)).isoformat())
    assert memory.ids("What did we fix yesterday")[0] == wanted


@pytest.mark.parametrize(
    ("zone", "wanted"),
    [("Asia/Tokyo", 0), ("America/Los_Angeles", 1), ("No/Where", 1), ("../x", 1)],
)
def test_days_are_the_callers_and_count_from_as_of(memory, call, pid, settings, zone, wanted):
    settings.TIME_ZONE = "America/New_York"
    fixes = [
        memory.store("Fixed the export.", occurred_at="2025-03-08T16:00Z"),
        memory.store("Fixed the login.", occurred_at="2025-03-09T20:00Z"),
    ]
    abroad = Memory(call.by(replace(AGENT, origin=Origin(time_zone=zone))), pid)
    assert abroad.ids("what did we fix yesterday", as_of="2025-03-10")[0] == fixes[wanted]
