PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --dist=loadgroup --no-loadscope-reorder
QUICK := tests/core tests/inbox tests/memory tests/recall tests/trigraph $(wildcard tests/test_*.py)

# The tests start many processes, each of which would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test quick faults lint reference constraints

run: .venv/installed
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

# Pins the newest versions that pyproject.toml allows, resolved in an empty environment.
constraints:
	$(PYTHON) -m venv --clear .venv/resolve
	.venv/resolve/bin/pip install --quiet --editable '.[dev]'
	.venv/resolve/bin/pip list --format=freeze --exclude-editable --exclude=pip --exclude=setuptools > constraints.txt
	rm -r .venv/resolve

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Prism needs Python 3.11 or later: make PYTHON=/path/to/python")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@
