import logging
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from prism_core.caller import Role
from prism_host.local.home import project_root
from tests.bad_input.calls import Door
from tests.site.conftest import own_disk, world  # noqa: F401

THOROUGH_FACTOR = 10


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="Try every bad input, many fresh random ones, and the largest limits to their end.",
    )


def pytest_collection_modifyitems(config, items):
    """The largest imports commit, as on a server. In one transaction autovacuum would see none of
    their rows, and PostgreSQL would go on planning for empty tables.
    """
    if config.getoption("--thorough", default=False):
        for item in items:
            if item.originalname == "test_a_limit_is_exact":
                item.add_marker(pytest.mark.django_db(transaction=True))


@pytest.fixture(scope="session")
def thorough(request):
    return request.config.getoption("--thorough", default=False)


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Addresses are pinned to local ones. Should one slip through, git would refuse it."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")


@pytest.fixture(autouse=True)
def only_errors_logged(caplog):
    """Django warns of each refused request, which would bury the traceback of a failure."""
    caplog.set_level(logging.ERROR, "django.request")


@pytest.fixture
def fuzz(thorough):
    """`fuzz(check, strategy, examples)`: the same examples at each run, or many new ones."""

    def run(check, strategy, examples):
        @settings(
            max_examples=examples * (THOROUGH_FACTOR if thorough else 1),
            derandomize=not thorough,
            database=None,
            deadline=None,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
        )
        @given(strategy)
        def holds(value):
            check(value)

        holds()

    return run


@pytest.fixture
def chosen(thorough):
    """`chosen(cases, key)`: one case for each key, always the same one; or all of them."""

    def choose(cases, key):
        cases = list(cases)
        assert cases
        if thorough:
            return cases
        Random(0).shuffle(cases)
        return list({key(case): case for case in cases}.values())

    return choose


@pytest.fixture
def door(api, world, thorough, django_capture_on_commit_callbacks):  # noqa: F811
    return Door(
        api(Role.OPERATOR), world, project_root(), django_capture_on_commit_callbacks, thorough
    )
