PYTHON ?= python3
BIN := .venv/bin
PLUGINS := $(patsubst %/setup.cfg,%,$(wildcard plugins/*/setup.cfg trackers_*/setup.cfg))
SOURCES := harness benchmarks $(patsubst %/__init__.py,%,$(wildcard plugins/*/harness_*/__init__.py trackers_*/harness_*/__init__.py))

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: setup.cfg $(PLUGINS:%=%/setup.cfg)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet -e ".[dev,video,tune,torch]" $(PLUGINS:%=-e ./%)
	touch $@

demo: install
	$(BIN)/harness run --dataset smoke $$($(BIN)/harness list trackers --names | sed 's/^/--tracker /')
	$(BIN)/harness report

test: install
	$(BIN)/python -m pytest -q -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCES)
	$(BIN)/lint-imports
