# Every target sets up what it needs. Pass overrides as: make train ARGS="dataset=aqsol"
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: train test lint chemprop

train: $(READY)
	$(BIN)/python train.py $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]" --constraint constraints.txt
	touch $@

# The benchmarks' peer pins another RDKit, so it gets an environment of its own.
chemprop:
	$(PYTHON) -m venv .venv-chemprop
	.venv-chemprop/bin/pip install --quiet torch==2.13.0 chemprop==2.3.1
