# Every command sets up what it needs; see scripts/setup.

BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON := .venv/bin/python

.PHONY: build setup demo test test-pytorch test-newest-python lint bench docs \
  sanitize sanitize-threads fuzz clean

build: setup
	@cmake --build $(BUILD) --parallel $(JOBS)

setup:
	@scripts/setup $(BUILD)

demo: build
	@$(PYTHON) examples/demo.py

test: build
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(JOBS)
	.venv/bin/lit --succinct --verbose --workers $(JOBS) $(BUILD)/test
	$(PYTHON) -m pytest --quiet --numprocesses $(JOBS) --dist worksteal

test-pytorch: build
	@scripts/install-pytorch $(BUILD)
	$(BUILD)/pytorch/bin/python -m pytest --quiet test/pytorch

test-newest-python: build
	@scripts/test-newest-python $(BUILD)

lint: build
	$(PYTHON) scripts/lint.py --build $(BUILD)

bench: build
	@$(PYTHON) benchmarks/run.py

docs: build
	$(PYTHON) scripts/generate_docs.py --build $(BUILD)
	$(PYTHON) scripts/generate_target_table.py --build $(BUILD)

sanitize: setup
	$(PYTHON) scripts/sanitize.py address --build $(BUILD) --jobs $(JOBS)

sanitize-threads: setup
	$(PYTHON) scripts/sanitize.py thread --build $(BUILD) --jobs $(JOBS)

fuzz: setup
	$(PYTHON) scripts/sanitize.py fuzz --build $(BUILD) --jobs $(JOBS)

clean:
	rm -rf $(BUILD) .venv
