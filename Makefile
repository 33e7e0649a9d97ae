# make train [ARGS="task:=ant_pi seed:=1"]   train through the ROS 2 nodes
# make test [ARGS="-k planner"]              run the tests
# make install | install-dev | install-robot | lint | clean
PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --quiet

ifdef ROS_DISTRO
# Use the sourced rclpy, and the numpy that its messages were compiled against.
KIND := sourced-ros
VENV_OPTIONS := --system-site-packages
KEEP = $(shell $(PYTHON) -c 'import numpy; print("numpy==" + numpy.__version__)')
else
KIND := ros-wheels
EXTRA := ,ros
endif

.PHONY: train test lint install install-dev install-robot clean

train: .venv/.installed
	$(BIN)/beag launch sim_train $(ARGS)

test: install-dev
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: install-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/.installed-torch
install-dev: .venv/.installed-dev

install-robot: .venv/.$(KIND)
	$(PIP) --requirement requirements-robot.txt $(KEEP)
	$(PIP) --no-deps --editable .
	@test -n "$(ROS_DISTRO)" || echo "ROS is not sourced, so .venv has no rclpy and cannot launch." \
	  "To deploy, source ROS and run: make clean install-robot"

clean:
	rm -rf .venv build dist *.egg-info

.venv/.$(KIND):
	@test -z "$(wildcard .venv/.sourced-ros .venv/.ros-wheels)" || { \
	  echo ".venv was made with$(if $(ROS_DISTRO),out) ROS sourced. Use a shell like that one, or run: make clean"; exit 2; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "beag needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(PIP) 'pip>=25.1'
	@touch $@

.venv/.installed: .venv/.$(KIND) pyproject.toml setup.py
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PIP) --editable '.[view$(EXTRA)]' $(KEEP)
	@touch $@

# For EscapeRoom. PyPI's torch for Linux brings gigabytes of CUDA, which its networks cannot use.
.venv/.installed-torch: .venv/.installed
	@$(BIN)/python -c 'import torch' 2>/dev/null \
	  || $(PIP) '$(TORCH)+cpu' $(KEEP) 2>/dev/null \
	  || $(PIP) '$(TORCH)' $(KEEP) --index-url https://download.pytorch.org/whl/cpu
	@touch $@

.venv/.installed-dev: .venv/.installed-torch
	$(PIP) --editable '.[view,ray,torch$(EXTRA)]' --group test --group lint $(KEEP)
	@test -n "$(ROS_DISTRO)" || $(BIN)/python -m tests.interfaces.build >/dev/null 2>.venv/interfaces.log \
	  || { cat .venv/interfaces.log; exit 2; }
	@touch $@
