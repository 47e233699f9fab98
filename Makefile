# Each target sets up the environment that it needs.
PYTHON ?= python3
DEMO = .venv-demo
DEV = .venv
export PATH := $(CURDIR)/$(DEV)/bin:$(PATH)

.PHONY: demo test oracles lint benchmark fuzz docs picture

demo: $(DEMO)/.ready
	$(DEMO)/bin/shapeinfer summary examples/unet.onnxtxt
	$(DEMO)/bin/shapeinfer refine examples/attention.mlir

test: $(DEV)/.test
	$(DEV)/bin/pytest -n auto $(PYTEST_FLAGS)

# PyTorch, onnxruntime and the compilers. Without them, the tests that compare with them are skipped.
oracles: $(DEV)/.oracles

lint: $(DEV)/.lint
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports
	$(DEV)/bin/python -m tests.layers

benchmark: $(DEV)/.benchmarks
	$(DEV)/bin/python -m benchmarks.in_process
	$(DEV)/bin/python -m benchmarks.speed

fuzz: $(DEV)/.test $(DEV)/.oracles
	HYPOTHESIS_PROFILE=long $(DEV)/bin/pytest -n auto -m hypothesis $(PYTEST_FLAGS)

docs: $(DEMO)/.ready
	$(DEMO)/bin/shapeinfer coverage --format markdown > docs/ops.md

# Needs Chromium, and downloads the model.
picture: $(DEV)/.oracles
	$(DEV)/bin/python docs/picture.py

$(DEMO)/.ready: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/pip install --quiet --editable .
	touch $@

$(DEV)/.%: pyproject.toml
	test -x $(DEV)/bin/pip || $(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet --editable '.[$*]'
	touch $@
