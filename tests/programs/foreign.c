// For other profilers to measure: `foreign STEPS` calls leaf() once from main and thrice from
// descend(), and leaves 5000 of the 8000 bytes that it allocates.
#include <stdlib.h>

static inline __attribute__((always_inline)) long inlined(long steps)
{
    volatile long sum = 0;
    for (long i = 0; i < steps; i++)
        sum += i;
    return sum;
}

__attribute__((noinline)) long leaf(long steps)
{
    return inlined(steps) + 1;
}

__attribute__((noinline)) long descend(int depth, long steps) // NOLINT(misc-no-recursion)
{
    return depth ? descend(depth - 1, steps) + leaf(steps) : 0;
}

void *volatile block;

__attribute__((noinline)) void allocate(size_t size)
{
    block = malloc(size);
}

int main(int count, char **arguments)
{
    for (int i = 0; i < 3; i++) {
        allocate(1000);
        free(block);
    }
    allocate(5000);
    long steps = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    return leaf(steps) + descend(3, steps) == 1;
}
