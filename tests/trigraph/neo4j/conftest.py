import pytest

from trigraph.neo4j import walks


@pytest.fixture(autouse=True)
def no_earlier_failure(monkeypatch):
    monkeypatch.setattr(walks, "_resting_until", 0.0)
