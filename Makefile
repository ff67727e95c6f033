AGENT ?= deferred
PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
TRAIN_OPTIONS := $(if $(FPS),--fps '$(FPS)') $(if $(POINTS),--points '$(POINTS)') $(if $(MINUTES),--minutes '$(MINUTES)') \
	$(if $(TEACHER),--teacher '$(TEACHER)') $(if $(SEED),--seed '$(SEED)') $(if $(RESUME),--resume)
PYTEST := $(BIN)/pytest --numprocesses 3 --dist worksteal
NEURAL := linear dqn reinforce ppo champion exploiter clone dagger offline apprentice

.PHONY: setup train test test-slow lint thesis bench soak fidelity

setup: .venv/installed
	@scripts/install-game

train: setup $(if $(filter $(AGENT),$(NEURAL)),.venv/installed-neural)
	$(BIN)/blobby-bridge train '$(AGENT)' $(TRAIN_OPTIONS)

test: setup .venv/compiled
	$(PYTEST) -m 'not slow'

test-slow: setup .venv/compiled
	$(PYTEST) -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

thesis: setup
	$(BIN)/blobby-bridge thesis --out runs/thesis $(if $(FULL),--full)

fidelity: setup
	$(BIN)/python -m experiments.fidelity 1e6

bench: setup .venv/installed-bench
	$(BIN)/python -m experiments.bench $(PARTS)

soak: setup
	$(BIN)/python -m experiments.soak
	$(BIN)/python -m experiments.soak_workers

.venv/compiled: .venv/installed-dev $(shell find bridge -name '*.py') | setup
	@scripts/install-game-1.1.1
	@command -v chromium >/dev/null || scripts/install-packages chromium
	@$(BIN)/python -m compileall -q bridge
	@$(BIN)/python -m tests.warm_up
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c '' 2>/dev/null || { echo '$(PYTHON) was not found. Install it, or give its path as PYTHON=.' >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-packages '$(notdir $(PYTHON))-venv'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | .venv/installed
	@TORCH='$(TORCH)' scripts/install-torch $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
