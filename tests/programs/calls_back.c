// Wanders through frames without hooks, calls back from them, and prints the path of each callback.
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

#define UNCOUNTED __attribute__((no_instrument_function))
#define MAX_DEPTH 80

static void (*functions[6])(int depth);
static char path[MAX_DEPTH + 2];
static int budget;

OPAQUE static void z(int depth)
{
    printf("%.*sz\n", depth, path);
    STAY();
}

// All have frames of one size, or of any, so that a slot alone tells nothing.
#define DEFINE(name, prepare)                                                                      \
    OPAQUE static void name(int depth)                                                             \
    {                                                                                              \
        prepare;                                                                                   \
        path[depth] = *#name;                                                                      \
        while (budget-- > 0 && rand() % 4) {                                                       \
            if (rand() % 2)                                                                        \
                z(depth + 1);                                                                      \
            else if (depth < limit)                                                                \
                functions[rand() % variety](depth + 1);                                            \
        }                                                                                          \
        STAY();                                                                                    \
    }
#define GROW __asm__ volatile("" : : "r"(alloca(rand() % 8 * 16)) : "memory")

static int limit, variety;

UNCOUNTED DEFINE(a, ) UNCOUNTED DEFINE(b, ) UNCOUNTED DEFINE(c, GROW)
UNCOUNTED DEFINE(d, GROW) DEFINE(e, ) DEFINE(f, )

    int main(void)
{
    void (*const all[])(int) = {a, b, c, d, e, f};
    for (int i = 0; i < 6; i++)
        functions[i] = all[i];
    for (int round = 0; round < 9; round++) {
        limit = (int[]){2, 4, MAX_DEPTH}[round % 3];
        variety = limit == MAX_DEPTH ? 1 + round / 3 : 6;
        for (budget = 12000; budget > 0;)
            functions[rand() % 6](0);
    }
    return 0;
}
