# `make help` lists the targets and their settings.
PYTHON ?= python3
VENV ?= .venv
CLI = $(VENV)/bin/heocr-tess
SETTINGS = RECIPE PAGES TEXT FONTS NAME ENGINE DEVICE ITERATIONS BASE ROUNDS RANGE EXACT_MARKS OUT MODEL FORCE BENCH PYTHON VENV

given = $(foreach name,$(.VARIABLES),$(if $(filter command line,$(origin $(name))),$(name)))
$(foreach name,$(filter-out $(SETTINGS),$(given)),$(error Unknown setting $(name). Known: $(SETTINGS)))

# Values go to the shell quoted and unexpanded. Those from the environment, where NAME is common, do not count.
setting = $(if $(filter $(1),$(given)),$(value $(1)))
quoted = '$(subst ','\'',$(1))'
option = $(if $(call setting,$(2)),--$(1)=$(call quoted,$(call setting,$(2))))
unexport $(SETTINGS)

force = $(if $(call setting,FORCE),--force)
recipe = $(or $(call setting,RECIPE),$(if $(call setting,PAGES),,manifests/r6.toml))
RUN = $(CLI) run $(if $(recipe),$(call quoted,$(recipe))) $(call option,pages,PAGES) $(call option,text,TEXT) \
	$(call option,name,NAME) $(call option,engine,ENGINE) $(call option,device,DEVICE) \
	$(call option,iterations,ITERATIONS) $(call option,base,BASE) $(call option,rounds,ROUNDS) \
	$(call option,range,RANGE) $(call option,fonts,FONTS) $(call option,out,OUT) $(force) \
	$(if $(call setting,EXACT_MARKS),--exact-marks)
name = $(call setting,NAME)
# With no NAME, `install` finds the model from the run's folder or from the recipe.
model = $(or $(call setting,MODEL),$(if $(name),$(or $(call setting,OUT),build/$(name))/$(name).traineddata),$(call setting,OUT),$(recipe))

.PHONY: help setup demo train fetch align lstmf checkpoints select traineddata eval install line-finder language-model test test-ecosystem bench
.SILENT:

help:
	echo "make demo      the whole pipeline on a small typeset book, with no network"
	echo "make train     R6's recipe, or RECIPE=file, or PAGES=book.pdf TEXT=book.txt NAME=mybook"
	echo "               with no TEXT, the book teaches itself"
	echo "               also ENGINE=torch|lstmtraining DEVICE=cpu|cuda ITERATIONS= BASE= ROUNDS= RANGE=1-20 OUT="
	echo "               EXACT_MARKS=1, if the text has the marks of the print; FORCE=1, to replace a finished run"
	echo "make fetch | align | lstmf | checkpoints | select | traineddata    the same, up to that stage"
	echo "make eval      the same, then score the recipe's test pages"
	echo "make install   put the model where tesseract finds it: NAME=, RECIPE=, OUT= or MODEL=; FORCE=1"
	echo "make line-finder | language-model    rebuild that bundled model: TEXT=folder FONTS=folder"
	echo "make setup     install Tesseract, fonts and the Python packages; every target does this first"
	echo "make test      lint, type-check and test"
	echo "make bench     measure speed and accuracy against peers; BENCH='aligner reader' picks some"

setup: $(VENV)/.ready
	scripts/system-packages $(if $(filter setup,$(MAKECMDGOALS)),all)

$(VENV)/.ready: pyproject.toml
	scripts/system-packages all
	scripts/python-packages $(PYTHON) $(VENV)
	touch $@

demo: setup
	$(CLI) demo $(call option,engine,ENGINE) $(call option,out,OUT) $(force)

train: setup
	$(RUN)

fetch align lstmf checkpoints select traineddata eval: setup
	$(RUN) --until $@

install: setup
	$(CLI) install $(call quoted,$(model)) $(force)

line-finder language-model: setup
	$(CLI) build $@ $(call quoted,$(call setting,TEXT)) $(call option,fonts,FONTS) $(call option,out,OUT) $(force)

test: setup
	scripts/system-packages test
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/pytest -q -n auto --dist loadfile

test-ecosystem: setup
	$(VENV)/bin/pytest -q -m ecosystem

bench: setup
	$(VENV)/bin/python -m benchmarks $(BENCH)
