PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.ready

.PHONY: demo test lint types

demo: $(READY)
	$(BIN)/lsrl demo --out demo --overwrite

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY) types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow package-dir, so it reads the tree as installed, through links.
types:
	tree=$$(mktemp -d) && mkdir $$tree/lsrl_ppl \
	&& ln -s "$(CURDIR)"/lsrl_ppl/* "$(CURDIR)"/models "$(CURDIR)"/inference "$(CURDIR)"/cli $$tree/lsrl_ppl \
	&& cd $$tree && "$(abspath $(BIN))/mypy" --config-file "$(CURDIR)/pyproject.toml" \
		--cache-dir "$(CURDIR)/.mypy_cache" -p lsrl_ppl; status=$$?; rm -r $$tree; exit $$status

# uv installs PyTorch's several GB far sooner than pip does.
$(READY): pyproject.toml .python-version
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --editable '.[dev]' $(INSTALL_OPTIONS)
	touch $@
