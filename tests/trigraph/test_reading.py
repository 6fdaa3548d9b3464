"""The job that reads what a bulk write left unread."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from prism_core.dispatch import call_verb
from tests.fixtures import AGENT
from trigraph.models import Mention
from trigraph.services import extraction


def write_notes(pid, numbers):
    notes = [{"text": f"ledgerd failed for the {number}th time."} for number in numbers]
    call_verb(AGENT, "prism_remember_many", {"pid": pid, "records": notes})


@pytest.mark.parametrize(
    ("bound", "value", "sizes"),
    [("RECORDS_A_BATCH", 5, [5, 5, 2]), ("CHARACTERS_A_BATCH", 200, [7, 5])],
)
def test_a_batch_is_bounded_and_the_oldest_go_first(project, monkeypatch, bound, value, sizes):
    write_notes(project.pid, range(12))
    monkeypatch.setattr(extraction, bound, value)

    batches = list(extraction._batches(project))

    assert list(map(len, batches)) == sizes
    oldest_first = project.records.order_by("number").values_list("id", flat=True)
    assert [each for batch in batches for each in batch] == list(oldest_first)


@pytest.mark.django_db(transaction=True)
def test_a_second_reader_leaves_its_records_to_the_first(graph, project, monkeypatch):
    graph.entity("ledgerd")
    write_notes(project.pid, range(12))
    extract_batch, batches = extraction._extract_batch, []

    def write_and_read():
        with closing(connection):
            write_notes(project.pid, range(12, 25))
            extraction.catch_up(AGENT, project)

    def interrupted(caller, project, record_ids):
        batches.append(len(record_ids))
        if len(batches) == 1:
            with ThreadPoolExecutor() as pool:
                pool.submit(write_and_read).result()
        extract_batch(caller, project, record_ids)

    monkeypatch.setattr(extraction, "_extract_batch", interrupted)
    extraction.catch_up(AGENT, project)

    assert batches == [12, 13]
    assert Mention.objects.filter(term__text="ledgerd").count() == 25
