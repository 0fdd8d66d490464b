PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
PORT ?= 8000

.PHONY: demo test test-production lint benchmark constraints

demo: $(VENV)/.demo
	$(BIN)/hdrboard demo --port $(PORT)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# Needs postgres, redis-server, weed (SeaweedFS), nginx, and docker compose without its engine.
test-production: $(VENV)/.dev
	$(BIN)/pytest --production tests/server tests/system

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks.scoring
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.stacks
	$(BIN)/python -m benchmarks.perceptual
	$(BIN)/python -m benchmarks.analysis
	$(BIN)/python -m benchmarks.leaderboard
	$(BIN)/python -m benchmarks.pages
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.quality
	$(BIN)/python -m benchmarks.inference

# Pins every dependency at its newest release, for all supported Pythons and platforms.
constraints: $(VENV)/.dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[server,baselines]'
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[postgres,baselines,dev]'
	touch $@ $(VENV)/.demo
