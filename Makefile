# A thin front for CMake. Plain `make` installs nothing; `demo`, `test`, `bench` and `lint` first
# install the packages that they lack.

BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory
export SONDE_BUILD = $(BUILD)

.PHONY: all test-programs test bench lint clean

all: $(BUILD)/Makefile
	@cmake --build $(BUILD) -j $(JOBS)

$(BUILD)/Makefile:
	@command -v cmake >/dev/null && command -v $(CC) >/dev/null || \
	    { echo "sonde needs cmake and a C compiler: sudo apt-get install cmake gcc" >&2; exit 1; }
	@cmake -S . -B $(BUILD) -G "Unix Makefiles" $(CMAKE_FLAGS)

test-programs: all
	@cmake --build $(BUILD) -j $(JOBS) --target test-programs

test:
	@scripts/install-packages build package demo test
	@$(MAKE) test-programs
	@$(PYTHON) -m pytest -n $(JOBS) $(TESTS)

bench:
	@scripts/install-packages build bench
	@$(MAKE) test-programs >&2
	@$(PYTHON) bench/run.py --install $(if $(RUNS),--runs $(RUNS)) $(AREA)

lint:
	@scripts/install-packages build test lint
	@scripts/lint

clean:
	rm -rf build build-*
