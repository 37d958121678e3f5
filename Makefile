PYTHON ?= python3
BIN := .venv/bin
FOUNDATION := .venv-foundation/bin

.PHONY: demo test lint test-docs test-foundation test-wheel test-lowest benchmark

demo: .venv/installed
	$(BIN)/fewmark demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/options_page.py --check

test-docs: .venv/installed-dev
	$(BIN)/pytest -q -m docs tests/test_docs.py

test-foundation: .venv-foundation/installed
	$(FOUNDATION)/pytest -q -m foundation tests/foundation

test-wheel:
	PYTHON=$(PYTHON) tools/check_wheel.sh

test-lowest:
	PYTHON=$(PYTHON) tools/check_lowest.sh

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py

$(BIN)/python $(FOUNDATION)/python:
	$(PYTHON) -m venv $(dir $(@D))

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

.venv-foundation/installed: pyproject.toml | $(FOUNDATION)/python
	$(FOUNDATION)/python -m pip install -q torch==2.13.0
	$(FOUNDATION)/python -m pip install -q -e ".[foundation]" pytest
	touch $@
