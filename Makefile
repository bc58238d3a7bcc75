PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test bench circuits figure notebooks release-check

demo: $(VENV)/.installed
	$(BIN)/qrc run jobs/narma2.toml --out runs/narma2

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

circuits: $(VENV)/.installed
	for job in jobs/*.toml; do $(BIN)/qrc export $$job --out circuits || exit 1; done

figure: $(VENV)/.installed
	$(BIN)/qrc study jobs/study-ptr.toml --out runs/study-ptr
	cp runs/study-ptr/report-risk-against-shots.svg docs/risk-against-shots.svg

notebooks: $(VENV)/.installed-dev
	TQDM_DISABLE=1 PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter execute --inplace notebooks/*.ipynb

release-check: $(VENV)/.installed-dev
	BIN=$(abspath $(BIN)) bash .ci/release-check

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
