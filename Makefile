PYTHON ?= $(firstword $(foreach each,python3.11 python3.12 python3.13 python3.14,\
	$(shell $(each) -c '' 2>/dev/null && echo $(each))) python3)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
PACKAGES := $(filter-out benchmarks/ scripts/ tests/,$(dir $(wildcard */__init__.py)))
PYTEST := $(BIN)/pytest --dist=loadgroup --no-loadscope-reorder
QUICK := tests/core tests/inbox tests/memory tests/recall tests/trigraph $(wildcard tests/test_*.py)

# The tests start many processes, each of which would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test quick faults lint reference constraints wheels

# An environment that has the development tools keeps them up to date.
run: $(or $(wildcard .venv/installed),.venv/serving)
	$(BIN)/prism up

# A worker often waits for a server, so two cores keep three busy.
test: .venv/installed
	$(PYTEST) --numprocesses=3

# About a minute: records, recall, the graph and the docs, with no server, browser or Neo4j.
quick: .venv/installed
	$(PYTEST) --numprocesses=2 -m 'not slow' $(QUICK)

# Five minutes of clients at work while the server's processes are killed. See CONTRIBUTING.md.
faults: .venv/installed
	$(BIN)/python -m tests.faults

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --skip-checks --settings=tests.settings_without_database

reference: .venv/installed
	$(BIN)/python manage.py write_reference

# Pins the newest versions that pyproject.toml allows, for every platform at once. Then checks the
# wheels of what `uv tool` and pipx would install today, which may differ from machine to machine.
constraints: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --extra=dev --output-file=constraints.txt --quiet --upgrade \
		--universal --python-version=3.11 --fork-strategy=fewest --no-annotate \
		--custom-compile-command='make constraints'
	$(BIN)/python -m scripts.check_wheels --newest

# Checks that no supported machine has to compile any of the pinned versions.
wheels: .venv/installed
	$(BIN)/python -m scripts.check_wheels

define make_environment
	@$(or $(wildcard $(BIN)/python),$(PYTHON)) scripts/platforms.py
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
endef

# Only what the server and the command need, compiled now so that no start has to.
.venv/serving: pyproject.toml constraints.txt
	$(make_environment)
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@

# The same and the development tools, each module compiled when it is first imported.
.venv/installed: pyproject.toml constraints.txt
	$(make_environment)
	$(INSTALL) --no-compile --editable '.[dev]'
	touch $@
