PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint bench bench-recipes calibration

demo: .venv/.installed
	$(BIN)/methprog demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n 2 --dist loadscope

test-slow: .venv/.installed-dev
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

bench: .venv/.installed
	$(BIN)/python scripts/benchmark.py

bench-recipes: .venv/.installed
	$(BIN)/python scripts/benchmark_recipes.py recipes-benchmark.tsv

calibration: .venv/.installed
	for script in scripts/calibration*.py; do $(BIN)/python $$script || exit 1; done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.installed
