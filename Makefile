# A thin front for CMake. Plain `make` installs nothing; `demo`, `test`, `bench` and `lint` first
# install the packages that they lack.

BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
# Tests spend much of their time waiting.
TEST_JOBS ?= $(shell expr $(JOBS) + 1)
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
MAKEFLAGS += --no-print-directory
export SONDE_BUILD = $(BUILD)

.PHONY: all test-programs test demo bench lint install package clean reconfigure

all: $(BUILD)/Makefile
	@cmake --build $(BUILD) -j $(JOBS)

# New flags take effect in a folder that is configured already.
$(BUILD)/Makefile: $(if $(CMAKE_FLAGS),reconfigure)
	@command -v cmake >/dev/null && command -v $(CC) >/dev/null || \
	    { echo "sonde needs cmake and a C compiler: sudo apt-get install cmake gcc" >&2; exit 1; }
	@cmake -S . -B $(BUILD) -G "Unix Makefiles" $(CMAKE_FLAGS)

test-programs: all
	@cmake --build $(BUILD) -j $(JOBS) --target test-programs

node_modules: package-lock.json
	@npm ci --loglevel=error --no-audit --no-fund --ignore-scripts && touch $@

test:
	@scripts/install-packages build package demo test
	@$(MAKE) test-programs
	@$(MAKE) node_modules || echo "Tests that need a package from npm will be skipped." >&2
	@scripts/install-from-conda || echo "Tests that need conda-forge will be skipped." >&2
	@$(PYTHON) -m pytest -n $(TEST_JOBS) $(TESTS)

demo:
	@scripts/install-packages build demo
	@$(MAKE) all
	$(BUILD)/sonde run -- sqlite3 :memory: ".read examples/orders.sql"

bench:
	@scripts/install-packages build bench
	@$(MAKE) test-programs >&2
	@$(PYTHON) bench/run.py --install $(if $(RUNS),--runs $(RUNS)) $(AREA)

lint:
	@scripts/install-packages build test lint
	@scripts/lint

install: all
	@umask 022 && cmake --install $(BUILD) --prefix "$(PREFIX:~/%=$(HOME)/%)"

package: all
	@command -v dpkg-shlibdeps >/dev/null && command -v file >/dev/null || \
	    { echo "make package needs tools: sudo apt-get install dpkg-dev file" >&2; exit 1; }
	@umask 022 && cd $(BUILD) && cpack

clean:
	rm -rf build build-*
