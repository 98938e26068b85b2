PYTHON ?= python3
VENV ?= .venv
DATASETS ?= ml100k ml-latest-small ml1m personality2018 ml10m ml20m ml25m ml32m ml-latest
STUDIES ?= methods aggregations group-kinds temporal virtual-users statistics

BIN := $(VENV)/bin
CGRS := $(BIN)/cgrs

.PHONY: help install demo test lint reproduce studies published bench

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

install: $(VENV)/.installed ## install cgrs into .venv

demo: install ## run and report on built-in synthetic data
	$(CGRS) run configs/demo.yaml
	$(CGRS) report results/demo

test: $(VENV)/.installed-dev ## run the tests; CGRS_TEST_DATA adds those on real data
	$(BIN)/pytest

lint: $(VENV)/.installed-dev ## check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# One process a dataset, so that no failure, not even a kill, stops the others.
reproduce: install ## run the paper's experiment on DATASETS, with one report
	@trap 'exit 130' INT; failed=; finished=; \
	for name in $(DATASETS); do \
		if $(CGRS) run configs/$$name.yaml; then finished="$$finished results/$$name"; \
		else failed="$$failed $$name"; fi; \
	done; \
	[ -z "$$finished" ] || $(CGRS) report $$finished --out results/report || failed="$$failed report"; \
	[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

studies: install ## run and report the comparisons in configs/studies
	$(CGRS) run $(STUDIES:%=configs/studies/%.yaml)
	for name in $(STUDIES); do $(CGRS) report results/$$name || exit 1; done

# ML1M=path/to/ratings.dat reads MovieLens 1M from a file in place of the release.
PUBLISH = $(CGRS) run configs/studies/methods.yaml --out results/unpublished/$(1) --set name=$(1)
PUBLISHED := ml100k ml100k-temporal ml-latest-small ml1m
FIGURES := ndcg-10-by-size.png set-size-by-size.png miss-rate-by-epsilon.png

published: install ## regenerate results/published
	$(call PUBLISH,ml100k)
	$(call PUBLISH,ml100k-temporal) --set split.kind=temporal
	$(call PUBLISH,ml-latest-small) --set dataset.name=ml-latest-small
	$(call PUBLISH,ml1m) --set dataset.name=ml-1m $(if $(ML1M),--set dataset.path=$(ML1M))
	$(CGRS) report results/unpublished/ml100k
	for name in $(PUBLISHED); do \
		mkdir -p results/published/$$name && \
		(cd results/unpublished/$$name && cp summary.csv validity.csv manifest.json ../../published/$$name) \
		|| exit 1; \
	done
	mkdir -p results/published/figures
	cd results/unpublished/ml100k/report/figures && cp $(FIGURES) ../../../../published/figures

$(VENV)-bench/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(VENV)-bench
	$(VENV)-bench/bin/pip install --quiet --requirement $<
	touch $@

bench: install $(VENV)-bench/.installed ## time cgrs beside the baselines; PARTS picks some
	$(BIN)/python -m benchmarks --peer $(VENV)-bench/bin/python $(if $(ML1M),--ml1m $(ML1M)) $(PARTS)
