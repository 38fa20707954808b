PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: docs demo test chaos bench lint

demo: .venv/product
	$(BIN)/spanjudge demo

# The tests start hundreds of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

# Many tests wait on a server, so four workers suit two cores.
test: .venv/tools
	$(BIN)/pytest --numprocesses 4 --dist loadgroup

chaos: .venv/tools
	$(BIN)/pytest -m chaos

bench: .venv/tools
	$(BIN)/python -m tools.benchmark

lint: .venv/tools build/typed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=build/typed $(BIN)/lint-imports --no-cache

docs: .venv/tools
	$(BIN)/python -m tools.write_references

# An environment of too old a Python, or one left without pip, would be reused by every later run.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "spanjudge needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $(BIN)/python*; exit 1; }

.venv/product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/tools: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/product

# mypy can't follow an editable install's import hook, so it gets the namespace as links.
build/typed:
	mkdir -p $@/spanjudge
	ln -s ../../../collectors ../../../judges ../../../daemon $@/spanjudge/
