// A program whose lines have known shares. Tests find them by their comments.
#include <pthread.h>
#include <stdlib.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long churn(unsigned long value, long rounds)
{
    for (long i = 0; i < rounds; i++) {
        value = value * value + 12345; // churning
        __asm__ volatile("" : "+r"(value));
    }
    return value;
}

__attribute__((noinline)) void leaf(long rounds)
{
    sink = churn(sink, rounds);
}

__attribute__((noinline)) void work(long rounds)
{
    sink = churn(sink, 3 * rounds); // three parts
    leaf(rounds);                   // one part
    sink++;                         // nothing
}

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) void descend(int depth, long rounds)
{
    if (depth)
        descend(depth - 1, rounds); // recursion
    else
        work(rounds); // bottom
    sink++;
}

static void *assist(void *rounds)
{
    pthread_setname_np(pthread_self(), "assistant");
    leaf((long)rounds);
    return NULL;
}

// Arguments: millions of rounds, and the depth of the recursion.
int main(int argc, char **argv)
{
    long rounds = (argc > 1 ? strtol(argv[1], NULL, 10) : 40) * 1000000;
    pthread_t assistant;
    pthread_create(&assistant, NULL, assist, (void *)rounds);
    descend(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 3, rounds);
    return pthread_join(assistant, NULL);
}
