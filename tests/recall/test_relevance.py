import pytest

from recall import prompts
from tests.memory.recalling import FILLER, ON_REDIS


@pytest.fixture
def given(memory):
    memory.store_all([*FILLER, ON_REDIS, "Run the tests with `make test` before you commit."])
    return lambda prompt: [hit.passage for hit in prompts.recall(prompt, [f"project:{memory.pid}"])]


def test_a_prompt_is_given_only_what_bears_on_it(given):
    assert given("What does the job queue run on?") == [ON_REDIS]
    for prompt in ("", "yes", "go on", "run the tests", "How do I centre a div?"):
        assert given(prompt) == []
