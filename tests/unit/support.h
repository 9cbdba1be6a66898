// What every unit test needs.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
#define assert_fails_with(call, words) check_fails_with(call, words, __FILE__, __LINE__)

void check_ok(struct error *error, const char *file, int line);
void check_fails_with(struct error *error, const char *words, const char *file, int line);

// The same numbers for the same seed, which this advances.
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);
// Overwrites a few bytes, favouring the values that parsers get wrong.
void random_damage(uint64_t *seed, uint8_t *bytes, size_t size);

// A path in a folder that is removed when the test program ends. The caller frees it.
char *scratch_path(const char *name);
