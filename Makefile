# Each target builds the virtual environment that it needs, under .venv/.
PYTHON ?= python3

.PHONY: example test lint docs bounds oldest speed scaling interfaces honesty papers accuracy significance coupling structure direct_links maps

example: .venv/run/ready
	.venv/run/bin/mutuality rank examples/penguins.csv --target sex --test

test: .venv/test/ready
	.venv/test/bin/pytest -q -n 2

lint: .venv/lint/ready
	.venv/lint/bin/ruff check .
	.venv/lint/bin/ruff format --check .
	.venv/lint/bin/mypy
	.venv/lint/bin/lint-imports

docs: .venv/docs/ready
	PATH=.venv/docs/bin:$$PATH zensical build --strict

# Bounds are checked only in kernels that are compiled afresh, so these get a cache of their own.
bounds: .venv/test/ready
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/bounds EXTREME_EXAMPLES=1000 .venv/test/bin/pytest -q -n 2

# The tests on a built wheel, with the oldest version of every dependency that it declares.
oldest:
	$(PYTHON) -m venv --clear .venv/oldest
	.venv/oldest/bin/pip install --quiet --disable-pip-version-check '.[test]' \
		$$(sed -n '/^dependencies/,/^sklearn/s/.*"\(.*\)>=\([0-9.]*\).*".*/\1==\2/p' pyproject.toml)
	.venv/oldest/bin/pytest -q -n 2 tests -W ignore::DeprecationWarning

scaling interfaces honesty direct_links maps: .venv/benchmarks/ready
	.venv/benchmarks/bin/python -m benchmarks.$@

speed: .venv/benchmarks/ready build/beyond-normal/ready
	.venv/benchmarks/bin/python -m benchmarks.speed

papers: .venv/benchmarks/ready
	.venv/benchmarks/bin/python -m benchmarks.papers

accuracy: .venv/benchmarks/ready build/beyond-normal/ready build/bend-and-mix/ready
	.venv/benchmarks/bin/python -m benchmarks.accuracy
	.venv/benchmarks/bin/python -m benchmarks.embeddings

significance: .venv/benchmarks/ready build/beyond-normal/ready
	.venv/benchmarks/bin/python -m benchmarks.significance

coupling: .venv/benchmarks/ready
	.venv/benchmarks/bin/python -m benchmarks.coupling

structure: .venv/benchmarks/ready
	.venv/benchmarks/bin/python -m benchmarks.structure

# The published tasks come from a package that needs old libraries, and Python 3.11.
build/%/ready: benchmarks/export_tasks.py
	$(PYTHON) -m venv .venv/beyond-normal
	.venv/beyond-normal/bin/pip install --quiet --disable-pip-version-check \
		benchmark-mi==0.1.3 jax==0.4.23 jaxlib==0.4.23 'scipy<1.13' setuptools
	.venv/beyond-normal/bin/python $< $(@D) 1 2
	touch $@

.venv/%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable '.$(if $(filter run,$*),,[$*])'
	touch $@
