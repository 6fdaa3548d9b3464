import pytest
from django.db import DataError, connection, transaction
from django.forms import model_to_dict

from memory.models import Record
from memory.services.forget import last_forgetting
from prism_core.models import Receipt, Token, new_id
from prism_core.prepared import fetch, insert, prepared

pytestmark = pytest.mark.django_db


@pytest.fixture
def tokens():
    names = [("100%", "agent"), ("100%", "reader"), ("it's %s", "agent")]
    return [Token.objects.create(name=n, role=r, digest=n + r) for n, r in names]


def test_a_query_is_built_once_for_each_shape_and_takes_any_values(tokens):
    built = []

    @prepared
    def named(role, *, name):
        built.append(role)
        return Token.objects.filter(role=role, name=name)

    assert named("agent", name="100%") == [tokens[0]]
    assert named("agent", name="it's %s") == [tokens[2]]
    assert named("reader", name="100%") == [tokens[1]]
    assert named("reader", name="%") == []
    assert built == ["agent", "reader"]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_one_statement_serves_a_list_of_any_length(tokens, count):
    among = prepared(lambda *, ids: Token.objects.filter(id__any=ids).order_by("id"))
    assert among(ids=[token.id for token in tokens[:count]]) == tokens[:count]


@pytest.mark.parametrize("count", [1, 3])
def test_rows_go_in_and_come_back_as_the_orm_has_them(count):
    answer = {"text": "naïve 100%", "list": [1, 1.5, None, True]}
    receipts = [
        Receipt(key=str(n), arguments_digest="", answer=answer if n else None, mentions=[new_id()])
        for n in range(count)
    ]
    insert(receipts)

    def fields(rows):
        return [(row._state.adding, row.created_at, model_to_dict(row)) for row in rows]

    everything = prepared(lambda: Receipt.objects.order_by("key"))
    assert fields(everything()) == fields(Receipt.objects.order_by("key")) == fields(receipts)


def test_a_statement_works_again_after_it_has_failed():
    statement = "SELECT 12 / %s::integer"
    assert fetch(statement, [4]) == [(3,)]
    with pytest.raises(DataError), transaction.atomic():
        fetch(statement, [0])
    assert fetch(statement, [6]) == [(2,)]


def test_only_prepared_statements_keep_a_plan_for_a_limit():
    for number in range(10):
        Record.objects.filter(namespace=f"project:{number}").exists()
        last_forgetting()
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        kept = [statement for (statement,) in cursor.fetchall() if " LIMIT " in statement]
    assert any("memory_tombstone" in statement for statement in kept)
    assert not any('AS "a" FROM "memory_record"' in statement for statement in kept)
