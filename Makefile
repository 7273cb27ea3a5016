PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: demo test storm lint install constraints

demo: .venv/base-installed
	$(BIN)/overnight solve examples/schools/*.json --time 5s --out solved/ --format html

test: lint
	$(BIN)/pytest -n 3 --dist loadfile

storm: install
	$(BIN)/python -m tests.storm $(STORM)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/dev-installed

constraints:
	$(INSTALL) --upgrade --upgrade-strategy eager -e '.[dev]'
	grep '[#;]' constraints.txt > constraints.new
	$(BIN)/pip freeze --exclude-editable --exclude numpy --exclude contourpy >> constraints.new
	mv constraints.new constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Overnight needs Python 3.11 or newer. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/base-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -c constraints.txt -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -c constraints.txt -e '.[dev]'
	@$(BIN)/python -m compileall -q src
	@touch $@
