# Every target sets up what it needs in $(VENV), given Python 3.11 or later and Rust.
PYTHON ?= python3
VENV ?= .venv
# Cargo.toml describes the profiles.
PROFILE ?= quick
BIN := $(VENV)/bin
# Most modules are never imported, so compiling them all ahead is wasted.
PIP := $(BIN)/python -m pip install --quiet --no-compile
DEVELOP := VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --quiet --profile $(PROFILE)
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
PLATFORMS := test-arm test-windows check-macos test-oldest test-newest

# Two pips must never change one environment at once.
.NOTPARALLEL:
.PHONY: demo test test-rust test-python lint lint-rust lint-python lint-stubs docs bench wheel
.PHONY: venv tools compile install $(PLATFORMS)

demo: install
	@$(BIN)/fcars demo

test: test-python test-rust

# The dependencies are those of the extension. Only the core is built again, unoptimised, which
# takes far less time than optimising it would save.
CORE := --config profile.$(PROFILE).package.fcars-core
test-rust:
	cargo test --quiet --locked --workspace --profile $(PROFILE) --tests \
	    $(CORE).opt-level=0 $(CORE).debug-assertions=true $(CORE).overflow-checks=true
	cargo test --quiet --locked --workspace --profile $(PROFILE) --doc

# Every core has a worker already, so idle threads must not spin.
test-python: tools install
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 \
	    $(BIN)/pytest --numprocesses=auto --dist=worksteal -ra --durations=15

lint: lint-rust lint-python lint-stubs

lint-python: tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

lint-stubs: tools install
	$(BIN)/python -m mypy.stubtest fcars._core

lint-rust: venv
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) \
	    cargo clippy --quiet --locked --profile $(PROFILE) --all-targets -- -D warnings

docs: tools install
	$(BIN)/sphinx-build --quiet --fail-on-warning docs docs/_build

bench:
	$(MAKE) install PROFILE=release
	$(PIP) --group bench
	$(BIN)/python benchmarks/mining.py

# Not `build --sdist`: an sdist's files carry a fixed date, so Cargo would reuse stale code.
wheel: venv
	$(PIP) 'maturin[zig]>=1.9.4,<2'
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --zig --out dist
	$(BIN)/maturin sdist --out dist

# These take long, so `test` leaves them out. TESTS holds arguments for pytest.
$(PLATFORMS): venv
	$(PIP) uv
	PATH="$(abspath $(BIN)):$$PATH" PROFILE=$(PROFILE) \
	    platforms/run $(lastword $(subst -, ,$@)) $(TESTS)

# Dependency groups need pip 25.1.
venv: $(VENV)/has-maturin
$(VENV)/has-maturin:
	@$(PYTHON) -m venv $(VENV)
	@$(PIP) 'pip>=25.1' 'maturin>=1.9.4,<2'
	@touch $@

tools: $(VENV)/has-tools
$(VENV)/has-tools: pyproject.toml $(VENV)/has-maturin
	$(PIP) --group test --group lint --group docs
	touch $@

# The slow part of `install`. It leaves $(VENV) alone, so it can run beside `tools`.
compile: venv
	$(DEVELOP) --skip-install

install: $(VENV)/built-$(PROFILE)
$(VENV)/built-$(PROFILE): $(SOURCES) $(VENV)/has-maturin
	@rm -f $(VENV)/built-*
	@$(DEVELOP) >$(VENV)/build.log 2>&1 & build=$$!; trap 'kill $$build; exit 1' INT TERM; \
	printf 'Compiling fcars, which takes a few minutes at first '; \
	while kill -0 $$build 2>/dev/null; do sleep 3; printf .; done; echo; \
	wait $$build || { cat $(VENV)/build.log; exit 1; }
	@touch $@
