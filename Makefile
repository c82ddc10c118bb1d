# Every command sets up what it needs; see scripts/setup.

BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON := .venv/bin/python

.PHONY: build setup model demo test test-pytorch test-newest-python lint bench docs \
  sanitize sanitize-threads fuzz clean

build: setup
	@cmake --build $(BUILD) --parallel $(JOBS)

setup:
	@scripts/setup $(BUILD)

# The libraries of examples/language_model, which the build and the demo do without.
model: build
	@$(PYTHON) -m pip install --quiet --disable-pip-version-check -r requirements-model.txt

demo: build
	@$(PYTHON) examples/demo.py

test: model
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(JOBS)
	.venv/bin/lit --succinct --verbose --workers $(JOBS) $(BUILD)/test
	$(PYTHON) -m pytest --quiet --numprocesses $(JOBS) --dist worksteal

test-pytorch: build
	@scripts/install-pytorch $(BUILD)
	$(BUILD)/pytorch/bin/python -m pytest --quiet test/pytorch

test-newest-python: build
	@scripts/test-newest-python $(BUILD)

lint: model
	$(PYTHON) scripts/lint.py --build $(BUILD)

bench: model
	@$(PYTHON) benchmarks/run.py

docs: build
	$(PYTHON) scripts/generate_docs.py --build $(BUILD)
	$(PYTHON) scripts/generate_listings.py --build $(BUILD)
	$(PYTHON) scripts/generate_target_table.py --build $(BUILD)

sanitize: setup
	$(PYTHON) scripts/sanitize.py address --build $(BUILD) --jobs $(JOBS)

sanitize-threads: setup
	$(PYTHON) scripts/sanitize.py thread --build $(BUILD) --jobs $(JOBS)

fuzz: setup
	$(PYTHON) scripts/sanitize.py fuzz --build $(BUILD) --jobs $(JOBS)

clean:
	rm -rf $(BUILD) .venv
