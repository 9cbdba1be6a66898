# A thin front for CMake. Plain `make` installs nothing.

BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all test-programs clean

all: $(BUILD)/Makefile
	@cmake --build $(BUILD) -j $(JOBS)

$(BUILD)/Makefile:
	@command -v cmake >/dev/null && command -v $(CC) >/dev/null || \
	    { echo "sonde needs cmake and a C compiler: sudo apt-get install cmake gcc" >&2; exit 1; }
	@cmake -S . -B $(BUILD) -G "Unix Makefiles" $(CMAKE_FLAGS)

test-programs: all
	@cmake --build $(BUILD) -j $(JOBS) --target test-programs

clean:
	rm -rf build build-*
