import pytest

from tests.memory.recalling import Memory
from tests.trigraph.graph import Graph


@pytest.fixture
def memory(call, pid):
    return Memory(call, pid)


@pytest.fixture
def graph(call, pid):
    return Graph(call, pid)
