# Each target builds the virtual environment that it needs, under .venv/.
PYTHON ?= python3

.PHONY: example test lint speed papers

example: .venv/run/ready
	.venv/run/bin/mutuality mi examples/penguins.csv -x flipper_length_mm -y body_mass_g

test: .venv/test/ready
	.venv/test/bin/pytest -q

lint: .venv/lint/ready
	.venv/lint/bin/ruff check .
	.venv/lint/bin/ruff format --check .
	.venv/lint/bin/mypy

speed: .venv/benchmarks/ready
	.venv/benchmarks/bin/python -m benchmarks.speed

papers: .venv/benchmarks/ready
	.venv/benchmarks/bin/python -m benchmarks.papers

.venv/%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable '.$(if $(filter run,$*),,[$*])'
	touch $@
