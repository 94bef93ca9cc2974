# Every target sets up the environment it needs. You need Python 3.14 or 3.15, and make.
PYTHON ?= python3
BIN := .venv/bin
DEV := .venv/.ready
FIGURE_STYLE := .venv/etc/ipython/ipython_kernel_config.py
PACKAGING := pyproject.toml settings.ini setup.py requirements/pins.txt
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1
QUARTO_VERSION := 1.9.38

.PHONY: help paper lab export readme test lint docs test-site screenshots test-install dist
.PHONY: bench bench-accuracy bench-arena bench-uncertainty bench-peers

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-18s %s\n", $$1, $$2}' Makefile

paper: .venv-paper/.ready ## Run the paper's two experiments, and write Table 1 and Figure 1
	.venv-paper/bin/python -m balancing_nb.replicate

lab: $(DEV) ## Open the notebooks in JupyterLab
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab nbs

export: readme ## Clean the notebooks, and write the package and the README from them
	$(BIN)/nbdev-export

readme: $(DEV) ## Write README.md from nbs/index.ipynb
	$(BIN)/nbdev-clean
	$(BIN)/python -m tools.readme

test: lint ## Run the linters, the in-sync check, pytest and every notebook
	$(BIN)/python -m tools.check_sync
	$(ONE_THREAD) $(BIN)/pytest -q -n 2
	$(ONE_THREAD) $(BIN)/nbdev-test --n-workers 2

lint: $(DEV) ## Run ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# conda-forge's Quarto works only inside its activated environment, hence `micromamba run`.
ifeq ($(shell command -v quarto),)
QUARTO := micromamba run -p "$(CURDIR)/.quarto-env" quarto
docs: .quarto-env/bin/quarto
else
QUARTO := quarto
endif

docs: $(DEV) ## Build the site into _docs/, to be served at SITE_URL=address if you know it
	$(BIN)/python -m tools.stage_site
	QUARTO_PYTHON="$(CURDIR)/$(BIN)/python" $(QUARTO) render _proc
	rm -rf _docs
	mv _proc/_site _docs

.quarto-env/bin/quarto:
	@command -v micromamba > /dev/null || { echo "The site needs Quarto. Install it from" \
	  "https://quarto.org/docs/get-started/, or install micromamba and this target will fetch it." >&2; exit 1; }
	micromamba create -y -q -p "$(CURDIR)/.quarto-env" -c conda-forge quarto=$(QUARTO_VERSION)

test-site: docs ## Build the site, open every page in a browser, and run every download
	$(ONE_THREAD) $(BIN)/pytest -q tests/site

screenshots: docs ## Save a picture of every page, at desktop and phone width, in _screenshots/
	$(BIN)/python -m tools.browser _screenshots

# The full path of a Python of this version: the one on the path, or else one that micromamba will fetch.
find_python = $(or $(shell python$(1) -c "import sys; print(sys.executable)" 2> /dev/null),$(CURDIR)/.venv-python$(1)/bin/python)
LOWEST_PYTHON ?= $(call find_python,3.14)
NEWEST_PYTHON ?= $(call find_python,3.15)
AUTOGLUON_PYTHON ?= $(call find_python,3.13)
to_fetch = $(filter .venv-python%,$(subst $(CURDIR)/,,$(1)))

test-install: ## Test installs at the lowest, pinned and newest versions, and swap saved models between them
	$(MAKE) $(DEV) $(call to_fetch,$(LOWEST_PYTHON) $(NEWEST_PYTHON))
	LOWEST_PYTHON="$(LOWEST_PYTHON)" NEWEST_PYTHON="$(NEWEST_PYTHON)" $(ONE_THREAD) $(BIN)/pytest -q tests/install

.venv-python%/bin/python:
	@command -v micromamba > /dev/null || { echo "This target needs Python $*. Put python$* on the path," \
	  "or install micromamba and this target will fetch it." >&2; exit 1; }
	micromamba create -y -q -p "$(CURDIR)/.venv-python$*" -c conda-forge python=$*

dist: $(DEV) ## Build the source distribution and the wheel into dist/
	$(BIN)/python -m build

bench: .venv-speed/.ready ## Run the speed benchmark
	.venv-speed/bin/python benchmarks/speed.py

bench-accuracy: bench-peers ## Run the accuracy benchmark on the CSV files in DATA=folder
	$(MAKE) $(call to_fetch,$(AUTOGLUON_PYTHON)) .venv-autogluon/.ready
	@# fastai brings torchvision, which tables do not need and which fails to import beside a CPU build of torch.
	.venv-autogluon/bin/python -m pip uninstall --quiet --yes torchvision
	.venv-autogluon/bin/python benchmarks/accuracy.py --data "$(DATA)" --methods AutoGluon
	.venv-accuracy/bin/python benchmarks/accuracy.py --data "$(DATA)"

bench-arena: bench-peers ## Run amounts, classes and distilled models on TabArena's tables, which are in DATA=folder
	.venv-accuracy/bin/python benchmarks/arena.py --data "$(DATA)"
	.venv-accuracy/bin/python benchmarks/classes.py --data "$(DATA)"
	.venv-accuracy/bin/python benchmarks/distilled.py --data "$(DATA)"

bench-uncertainty: bench-peers ## Run the quantiles on the CSV files in DATA=folder, and the forecasts on SERIES=file
	.venv-accuracy/bin/python benchmarks/forecasts.py --series "$(SERIES)"
	.venv-accuracy/bin/python benchmarks/quantiles.py --data "$(DATA)"

bench-peers:
	@test -d "$(DATA)" || { echo "Give the folder of tables: DATA=folder" >&2; exit 1; }
	$(MAKE) .venv-accuracy/.ready

$(FIGURE_STYLE): tools/ipython_kernel_config.py
	mkdir -p $(@D)
	cp $< $@

$(DEV): requirements/dev.txt requirements/test.txt $(FIGURE_STYLE)
$(DEV): INSTALL := -c requirements/pins.txt -r requirements/dev.txt -e ".[course,dask]"
.venv-paper/.ready: INSTALL := -c requirements/pins.txt -e .
.venv-speed/.ready: benchmarks/requirements-speed.txt
.venv-speed/.ready: INSTALL := -r benchmarks/requirements-speed.txt -e .
.venv-accuracy/.ready: benchmarks/requirements.txt
.venv-accuracy/.ready: INSTALL := -r benchmarks/requirements.txt -e .
.venv-autogluon/.ready: benchmarks/requirements-autogluon.txt
.venv-autogluon/.ready: INSTALL := -r benchmarks/requirements-autogluon.txt
.venv-autogluon/.ready: override PYTHON = $(AUTOGLUON_PYTHON)

$(DEV) .venv-paper/.ready .venv-speed/.ready .venv-accuracy/.ready .venv-autogluon/.ready: $(PACKAGING)
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(INSTALL)
	touch $@
