// Makes about as many calls as it is asked for, in one of several shapes, and prints the seconds
// that took and the number of calls.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OPAQUE __attribute__((noipa))

// Each of these returns how many calls it made, itself included.

OPAQUE static long leaf(void)
{
    return 1;
}

OPAQUE static long recursion(int n) // NOLINT(misc-no-recursion)
{
    long calls = n < 2 ? 1 : 1 + recursion(n - 1) + recursion(n - 2);
    __asm__ volatile("" : "+r"(calls));
    return calls;
}

// Four levels of four functions, each of which calls all of the next level: 1,364 paths.
#define CALLING(name, below)                                                                       \
    OPAQUE static long name(void)                                                                  \
    {                                                                                              \
        return 1 + below##0() + below##1() + below##2() + below##3();                              \
    }
#define LEVEL(name, below)                                                                         \
    CALLING(name##0, below) CALLING(name##1, below) CALLING(name##2, below) CALLING(name##3, below)
#define LEAF(name)                                                                                 \
    OPAQUE static long name(void)                                                                  \
    {                                                                                              \
        return 1;                                                                                  \
    }
LEAF(e0)
LEAF(e1)
LEAF(e2)
LEAF(e3)
LEVEL(d, e)
LEVEL(c, d)
LEVEL(b, c)
LEVEL(a, b)
CALLING(tree, a)

static long comparisons;

OPAQUE static int compare(const void *a, const void *b)
{
    comparisons++;
    return *(const int *)a - *(const int *)b;
}

OPAQUE static long callbacks(void)
{
    static int numbers[1000];
    for (int i = 0; i < 1000; i++)
        numbers[i] = i * 7919 % 1009;
    comparisons = 0;
    qsort(numbers, 1000, sizeof *numbers, compare);
    return 1 + comparisons;
}

int main(int argc, char **argv)
{
    long calls = 0, wanted = strtol(argv[2], NULL, 10);
    char shape = *argv[1];
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    while (calls < wanted)
        calls += shape == 'l'   ? leaf()
                 : shape == 'r' ? recursion(25)
                 : shape == 't' ? tree()
                                : callbacks();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.9f %ld\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9,
           calls);
    return 0;
}
