import numpy as np
import pytest
from django.core.management import CommandError, call_command

from memory.models import NumberSequence, Passage, Record
from trigraph.models import State


@pytest.mark.parametrize(
    ("damage", "rule"),
    [
        (lambda: Passage.objects.all().delete(), "has a passage"),
        (lambda: Record.objects.update(is_newest=False), "marked as the newest"),
        (lambda: Record.objects.update(superseded_by=Record.objects.get()), "supersedes itself"),
        (lambda: NumberSequence.objects.update(last=0), "number above"),
        (lambda: State.objects.update(props={}), "assertions amount to"),
    ],
)
def test_prism_check_names_the_rule_that_is_broken(call, pid, capsys, damage, rule):
    call("prism_todo", action="add", pid=pid, text="Paint the hull.")
    call_command("prism_check")
    damage()
    with pytest.raises(CommandError):
        call_command("prism_check")
    assert any("FAILED" in line and rule in line for line in capsys.readouterr().out.splitlines())


@pytest.mark.django_db(transaction=True)
def test_parity_holds_until_the_live_index_or_graph_is_damaged(call, archive):
    call("prism_demo")
    parity = archive.check_parity()
    assert (parity["differences"], parity["briefings"]) == ([], 1)
    assert parity["queries"] > 20

    damaged = Record.objects.get(title="Winter sailings")
    damaged.passages.all().delete()
    State.objects.filter(entity__key="kiosk").update(props={"name": "Booth"})
    differences = "\n".join(archive.check_parity()["differences"])
    assert f"The index of record {damaged.id} differs" in differences
    assert f"{damaged.label} is found only in the rebuilt data" in differences
    assert "component-kiosk" in differences


@pytest.mark.django_db(transaction=True)
def test_parity_tells_a_wrong_vector_from_one_that_another_processor_made(call, archive, pid):
    for text in ("Ferries leave at noon.", "The pool holds twenty."):
        call("prism_remember", pid=pid, text=text)
    first, second = Passage.objects.order_by("id")
    own, other = (np.asarray(each.vector, np.float32) for each in (first, second))
    Passage.objects.filter(id=first.id).update(vector=0.99 * own + 0.1 * other)
    Passage.objects.filter(id=second.id).update(vector=own)
    assert [each for each in archive.check_parity()["differences"] if "vector" in each] == [
        f"A vector of record {second.record_id} differs. `prism index rebuild` mends that."
    ]
