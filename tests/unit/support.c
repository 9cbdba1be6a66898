#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/hash_index.h"
#include "base/memory.h"

void check_ok(struct error *error, const char *file, int line)
{
    if (error)
        _assert_true(false, error->message, file, line);
}

void check_fails_with(struct error *error, const char *words, const char *file, int line)
{
    _assert_true(error && strstr(error->message, words), error ? error->message : "it succeeded",
                 file, line);
    error_destroy(error);
}

uint64_t random_next(uint64_t *seed)
{
    return hash_mix(hash_mix(++*seed));
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

void random_damage(uint64_t *seed, uint8_t *bytes, size_t size)
{
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    for (uint64_t left = 1 + random_below(seed, 4); size && left; left--) {
        size_t at = random_below(seed, size);
        size_t run = random_below(seed, 4) ? 1 : 8;
        uint8_t value = random_below(seed, 2) ? edges[random_below(seed, sizeof edges)]
                                              : (uint8_t)random_next(seed);
        memset(bytes + at, value, MIN(run, size - at));
    }
}

static char scratch[] = "/tmp/sonde-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *scratch_path(const char *name)
{
    static bool made;
    if (!made) {
        assert_non_null(mkdtemp(scratch));
        atexit(remove_scratch);
        made = true;
    }
    return string_format("%s/%s", scratch, name);
}
