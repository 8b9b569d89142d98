# Works with GNU make 3.81. Make tracks only .venv; the command decides what is up to date.
# Each is tried, since pyenv has names that do not run and Debian has Pythons that make no venv.
VERSION := $(shell read version < .python-version; echo $$version)
PYTHON ?= $(shell for name in python$(VERSION) python3 python; do \
	$$name -c 'import ensurepip, sys; sys.exit(not sys.version.startswith("$(VERSION)."))' \
	2>/dev/null && echo $$name && break; done)
NO_PYTHON = Found no Python $(VERSION) with venv. Install it, or give its path as PYTHON=
OLD_PYTHON = .venv has a Python older than $(VERSION). Delete .venv, and run make again
DYSGRADE = .venv/bin/dysgrade
READY = .venv/.ready

# Only values given on make's command line count: WSL, for one, sets NAME in the environment.
given = $(if $(filter command line,$(origin $1)),$(value $1))
quote = '$(subst ','\'',$1)'
option = $(if $(call given,$2),$1 $(call quote,$(call given,$2)))
flag = $(if $(filter-out 0,$(call given,$2)),$1)
STUDY_ARGS = $(call option,,STUDY) $(call option,--out,OUT) \
	$(foreach setting,$(call given,SET),--set $(call quote,$(setting)))
WORK_ARGS = $(STUDY_ARGS) $(call option,--data,DATA) $(call option,--name,NAME) \
	$(call option,--workers,WORKERS) $(call option,--scheduler,SCHEDULER) \
	$(call option,--device,DEVICE)
RUN_ARGS = $(call flag,--refreeze,REFREEZE) $(WORK_ARGS)
benchmark = PYTHONPATH=tests .venv/bin/python -m benchmarks.$1 $(call option,--data,DATA)

# PyTorch's CPU build. An environment that was made with it keeps it.
CPU_LOCK = .venv/requirements-cpu.lock
CPU_TORCH = $(or $(filter cpu,$(call given,TORCH)),$(wildcard $(CPU_LOCK)))
TORCH_INDEX = https://download.pytorch.org/whl/cpu
TORCH_PINS = $$(grep -E '^torch(audio)?==' requirements.lock)

.PHONY: all setup models test bench bench-profile bench-kernels bench-scale bench-clinic verify paper methods clean help
.NOTPARALLEL:

all: $(READY) ## run STUDY (default: both demos and every corpus under data/), then the paper
	@$(DYSGRADE) run $(RUN_ARGS)

stage-%: $(READY) ## one stage, 1 to 9; stage 7, the network, runs only this way
	@$(DYSGRADE) run --stage $* $(RUN_ARGS)

setup: $(READY) ## create .venv from requirements.lock (TORCH=cpu leaves out CUDA's 4 GB)

models: $(READY) ## download STUDY's checkpoints ahead of time
	@$(DYSGRADE) models $(STUDY_ARGS)

data-%: $(READY) ## data-minsk or data-speechocean: build a public corpus under data/
	@$(DYSGRADE) fetch $*

test: $(READY) ## run the tests
	OMP_NUM_THREADS=1 .venv/bin/python -m pytest --numprocesses 2 --dist loadfile

bench: $(READY) ## time this package beside its baselines (DATA= real recordings, CASES=)
	-@.venv/bin/python -m pip install --quiet --no-deps --requirement tests/benchmarks/requirements.txt
	@$(call benchmark,run) $(call given,CASES)

bench-profile: $(READY) ## where the time of those cases goes (DATA=)
	@$(call benchmark,breakdown)

bench-kernels: $(READY) ## what each of the encoder's own kernels gains (DATA=)
	@$(call benchmark,kernels)

bench-scale: $(READY) ## time whole runs on generated corpora, up to UA-Speech's size (CASES=)
	@$(call benchmark,scale) $(call given,CASES)

bench-clinic: $(READY) ## time assess and split, on short and long recordings (DATA=, CASES=)
	@$(call benchmark,clinic) $(call given,CASES)

verify: $(READY) ## recompute STUDY and compare (STAGE=7 adds the network; NO_AUDIO=1 only checks)
	@$(DYSGRADE) verify $(WORK_ARGS) $(call option,--stage,STAGE) $(call flag,--no-audio,NO_AUDIO)

paper: $(READY) ## your own paper, of the runs RUNS="a b" (default: all of yours)
	@$(DYSGRADE) paper $(foreach run,$(call given,RUNS),$(call quote,$(run))) $(call option,--out,OUT)

methods: $(READY) ## print a methods paragraph for the run NAME
	@$(DYSGRADE) paper --methods $(call option,,NAME) $(call option,--out,OUT)

clean: $(READY) ## delete the stores that no current run uses
	@$(DYSGRADE) clean $(call option,--out,OUT)

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z%-]+:.*## / {printf "  %-13s %s\n", $$1, $$2}' Makefile
	@echo '  Variables: STUDY DATA NAME RUNS SET OUT REFREEZE=1 WORKERS SCHEDULER DEVICE PYTHON TORCH'

$(READY): requirements.lock pyproject.toml
	$(if $(wildcard .venv/lib/python3.1[0-3]),$(error $(OLD_PYTHON)))
	$(if $(wildcard .venv/bin/pip),,$(or $(PYTHON),$(error $(NO_PYTHON))) -m venv .venv)
ifneq ($(CPU_TORCH),)
	grep -vE '^(cuda-|nvidia-|triton=)' requirements.lock > $(CPU_LOCK)
	.venv/bin/python -m pip install --no-deps --index-url $(TORCH_INDEX) $(TORCH_PINS)
endif
	.venv/bin/python -m pip install --requirement $(if $(CPU_TORCH),$(CPU_LOCK),requirements.lock)
	.venv/bin/python -m pip install --no-deps --no-build-isolation --editable .
	touch $@
