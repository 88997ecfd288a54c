# Each target sets up $(VENV) from the pinned versions first. To use another: make test VENV=DIR
VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
PY := $(VENV)/Scripts/python.exe
else
PYTHON ?= python3
PY := $(VENV)/bin/python
endif
READY := $(VENV)/.ready

.PHONY: run test lint wheel oldest pins

# Start the dashboard. Options go in ARGS: make run ARGS="--port 9000"
run: $(READY)
	"$(PY)" -m dashboard $(ARGS)

# The browser tests come last and alone, since they time out on a busy machine.
test: $(READY)
ifdef ARGS
	"$(PY)" -m pytest $(ARGS)
else
	"$(PY)" -m pytest -n 2 --dist loadfile --ignore tests/browser
	"$(PY)" -m pytest tests/browser
endif

lint: $(READY)
	"$(PY)" -m ruff check
	"$(PY)" -m ruff format --check
	"$(PY)" -m mypy

# Check that the wheel works apart from this checkout.
wheel: $(READY)
	"$(PY)" .ci/check_wheel.py

# Test on each dependency's lower bound, in an environment of its own.
oldest: $(READY)
	"$(PY)" .ci/oldest.py $(ARGS)

# Rewrite requirements.txt from the versions now in $(VENV).
pins:
	"$(PY)" .ci/pins.py

$(READY): requirements.txt pyproject.toml
	@test -x "$(PY)" || "$(PYTHON)" -c "import sys; sys.exit(sys.version_info < (3, 11) and \
		'EviNAM needs Python 3.11 or newer. Name one: make run PYTHON=python3.12')"
	test -x "$(PY)" || "$(PYTHON)" -m venv "$(VENV)"
	"$(PY)" -m pip --version || "$(PY)" -m ensurepip
	"$(PY)" -m pip install -r requirements.txt
	"$(PY)" -m pip install --no-deps -e .
	touch "$@"
