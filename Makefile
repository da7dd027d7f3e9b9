# Every target installs what it needs into .venv. PYTHON is 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
OPENMP := $(if $(filter Darwin,$(shell uname)),brew install libomp,$(SUDO) sh -c "apt-get update -qq && apt-get install -y libgomp1")

.PHONY: install demo test test-fast r-answers lint docs bench

install: .venv/installed .venv/openmp

demo: install
	$(BIN)/ov demo

# Each worker has a core, so libraries get one thread. A file stays on one worker, so its fixtures are made once.
# Many containers forbid bytecode, and each worker would then compile every library again.
# Runs often wait for the disk, which guards only against a power cut. eatmydata, if installed, skips that.
NO_SYNC := $(shell command -v eatmydata)
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(NO_SYNC) $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

test: .venv/installed-dev .venv/openmp
	$(PYTEST)

test-fast: .venv/installed-dev .venv/openmp
	$(PYTEST) -m "not slow"

# Needs R and the packages that .ci/run lists.
r-answers:
	rm -rf ov_assets_tests/r_answers
	$(MAKE) test

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/reference.py

# All parts, or PARTS="methods studies". DATA is the folder of public data. docs/benchmarks.md has the rest.
bench: install
	$(BIN)/python -m benchmarks $(PARTS) $(if $(ONLY),--only $(ONLY)) $(if $(SCALE),--scale $(SCALE)) $(if $(DATA),--data "$(DATA)")

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev]"
	touch $@ .venv/installed

# LightGBM's wheel does not bring the OpenMP library.
.venv/openmp: | .venv/installed
	$(BIN)/python -c "import lightgbm" 2>/dev/null || $(OPENMP)
	touch $@
