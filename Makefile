PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-oldest lab lint docs pictures samples bench

run: $(VENV)/.app
	$(BIN)/seg-explorer serve $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

test-oldest: .venv-oldest/.ready
	.venv-oldest/bin/pytest -n 2 --dist loadfile $(ARGS)

lab: $(VENV)/.app
	$(BIN)/jupyter lab notebooks

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/sphinx-build -q -W docs build/docs
	$(BIN)/seg-explorer learn -o build/docs/lessons.html
	@echo "Open build/docs/index.html"

pictures: $(VENV)/.dev
	$(BIN)/python -m docs.take_pictures

samples: $(VENV)/.app
	$(BIN)/python -m explorer.synthetic.samples data_samples

bench: $(VENV)/.dev .venv-peers/.ready
	$(BIN)/python -m benchmarks.$(or $(NAME),pairs) $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[all]"
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	@touch $@ $(VENV)/.app

# Every dependency at its lower bound.
.venv-oldest/.ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	sed -n 's/.*"\([a-z][a-z-]*\)[][a-z]*>=\([0-9.]*\).*/\1==\2/p' $< | grep -v hatchling > .venv-oldest/bounds.txt
	.venv-oldest/bin/python -m pip install -c .venv-oldest/bounds.txt -e ".[dev]"
	@touch $@

# The peers pin old NumPy and scikit-image, so they get an environment of their own.
.venv-peers/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install -r $<
	@touch $@
