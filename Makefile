PYTHON ?= python3
BIN := .venv/bin
PLUGINS := $(patsubst %/setup.cfg,%,$(wildcard plugins/*/setup.cfg trackers_*/setup.cfg))
SOURCES := harness benchmarks $(patsubst %/__init__.py,%,$(wildcard plugins/*/harness_*/__init__.py trackers_*/harness_*/__init__.py))

# The demo leaves SAM 2 out: it needs transformers and its own weights, and takes seconds a frame on a CPU.
DEMO_PLUGINS := $(filter-out plugins/sam2,$(PLUGINS))

.PHONY: install demo test lint

install: .venv/installed

.venv/demo-installed: setup.cfg $(DEMO_PLUGINS:%=%/setup.cfg)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet -e ".[dev,video,tune,torch]" $(DEMO_PLUGINS:%=-e ./%)
	touch $@

.venv/installed: .venv/demo-installed plugins/sam2/setup.cfg
	$(BIN)/python -m pip install --quiet -e . -e ./plugins/sam2
	touch $@

demo: .venv/demo-installed
	$(BIN)/harness run --dataset smoke $$($(BIN)/harness list trackers --names | sed '/^sam2/d; s/^/--tracker /')
	$(BIN)/harness report

test: install
	$(BIN)/python -m pytest -q -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCES)
	$(BIN)/lint-imports
