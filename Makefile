PYTHON ?= python3
BIN := .venv/bin
SAMPLE := .venv/sample/allofplos/starter_corpus
ARTICLES ?= $(SAMPLE)
TOPIC ?= Neglected tropical diseases
WORKSPACE ?= demo

.PHONY: demo test lint install

demo: install $(filter $(SAMPLE),$(ARTICLES))
	@$(BIN)/litstack build "$(ARTICLES)" -w "$(WORKSPACE)" --max-steps 30
	@$(BIN)/litstack review "$(TOPIC)" -w "$(WORKSPACE)"
	@printf '%s\n' '' 'Try next:' \
	  '  source $(BIN)/activate' \
	  '  litstack review "your topic" -w $(WORKSPACE)' \
	  '  litstack serve -w $(WORKSPACE)' \
	  '  make demo ARTICLES=path/to/your/jats TOPIC="your topic" WORKSPACE=mine'

test: install
	$(BIN)/pytest -n 2 --dist loadgroup

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@

# PLOS ships 122 of its articles inside this package; none of its code is used.
$(SAMPLE): | install
	$(BIN)/pip install --quiet --no-deps --target .venv/sample allofplos==0.12.0
