PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference benchmark

demo: .venv/installed
	$(BIN)/bestguess estimate sd 10.1 10.3
	$(BIN)/bestguess shrink means examples/eight_schools.csv --value estimate --se se

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python -m tools.reference

benchmark: .venv/installed-dev
	sh benchmarks/install-peers.sh
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
