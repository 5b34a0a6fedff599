PYTHON ?= python3
BIND ?= 127.0.0.1:8000
BIN := .venv/bin

.PHONY: run test lint bench docs

run: .venv/.run
	$(BIN)/cloneapp serve --bind $(BIND)

# One worker more than two cores, since many tests wait. Each takes a run of neighbours, which share fixtures.
test: .venv/.dev
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.dev
	$(BIN)/python -m benchmarks.load $(POSTS)
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.start
	$(BIN)/python -m benchmarks.memory $(POSTS)

docs: .venv/.dev
	$(BIN)/python -m docs.write_settings

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 5))' || \
		{ echo "cloneapp needs Python 3.11.5 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -m venv .venv || \
		{ rm -rf .venv; echo "This Python cannot make a venv. On Debian or Ubuntu: sudo apt install python3-venv"; exit 1; }

.venv/.run: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute, once."
	$(BIN)/pip install --quiet -e .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e '.[dev]'
	@touch $@ .venv/.run
