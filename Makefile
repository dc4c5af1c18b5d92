# `make PYTHON=/path/to/python` chooses the interpreter; otherwise the first of these that is new enough.
PYTHON ?= python3 python3.13 python3.12 python3.11
BIN := .venv/bin
VENDOR := frontend/static/vendor/.lock-hash
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --no-loadscope-reorder
# The tests that run once more on PostgreSQL and Redis.
REPEATED_ON_SHARED := accounts browser frontend/test_pages.py investigations jobs/test_runner.py \
	monitoring/test_days.py monitoring/test_notices.py ringtrace/test_bulk_load.py scoring/events \
	scoring/features/test_history.py scoring/imports scoring/outbound scoring/registry/test_promotion.py \
	scoring/registry/test_shadow.py scoring/rules scoring/serving test_environment.py

.PHONY: install demo test test-all bench lint format

install: .venv/.installed

demo: install
	@$(BIN)/ringtrace demo $(if $(PORT),--port $(PORT))

test: install
	$(PYTEST) -m "not slow"

test-all: test
	$(PYTEST) -m slow
	$(PYTEST) --shared -m "not embedded_only" $(addprefix tests/,$(REPEATED_ON_SHARED))

# For example: make bench ARGS="--scenarios 10k 1m --setups embedded"
bench: install
	$(BIN)/python -m benchmarks.scale $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

.venv/.installed: pyproject.toml requirements.txt requirements-dev.txt package-lock.json hatch_build.py $(VENDOR) | $(BIN)/pip
	@command -v npm >/dev/null || { echo "Ringtrace needs npm to fetch its browser libraries. Install Node.js." >&2; exit 1; }
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements-dev.txt -e .
	@# pip compiles all but an editable install. With PYTHONDONTWRITEBYTECODE set, every command would do it anew.
	@$(BIN)/python -m compileall -q $(dir $(wildcard */__init__.py))
	@touch $@

# The install writes this file. With no recipe here, its absence only makes the install run again.
$(VENDOR):

$(BIN)/pip:
	@for python in $(PYTHON); do \
		if $$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then exec $$python -m venv .venv; fi; \
	done; \
	echo "Ringtrace needs Python 3.11 or newer, and found none among: $(PYTHON). Name one with PYTHON=..." >&2; exit 1
