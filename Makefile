# Each target installs what it needs into .venv. Where ROS is sourced it uses that ROS,
# and otherwise the Jazzy wheels.

VENV := .venv
BIN := $(VENV)/bin

ifdef ROS_DISTRO
PYTHON ?= /usr/bin/python3
VENV_FLAGS := --system-site-packages
ROS :=
ifneq ($(wildcard $(VENV)/.has-ros),)
$(error $(VENV) holds the ROS wheels, which clash with the sourced ROS; delete it and try again)
endif
else
PYTHON ?= python3
ROS := $(VENV)/.has-ros
endif

.PHONY: demo test bench lint docs

demo: $(VENV)/.has-package $(ROS)
	$(BIN)/active-perception demo

test: $(VENV)/.has-test $(ROS)
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

bench: $(VENV)/.has-bench $(ROS)
	$(BIN)/python -m benchmarks

lint: $(VENV)/.has-lint $(ROS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: $(VENV)/.has-package
	$(BIN)/python -m active_perception_ros.cli.reference > docs/parameters.md

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)

$(VENV)/.has-package: setup.py | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

$(VENV)/.has-%: setup.py | $(BIN)/pip
	$(BIN)/pip install --editable ".[$*]"
	@touch $@ $(VENV)/.has-package
