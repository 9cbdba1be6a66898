// Loops whose misses follow from their strides and sizes.
//
//     strides walk|ticked SIZE STRIDE PASSES
//     strides matrix|rows|branches|threads|forks|crash|killed
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noipa))
#define SIDE 1024
#define SMALL (256 << 10)

static _Alignas(4096) volatile long memory[SIDE * SIDE];
static volatile long sink;

KEPT void walk(size_t size, size_t stride, int passes)
{
    for (int pass = 0; pass < passes; pass++)
        for (size_t at = 0; at < size; at += stride)
            (void)*(volatile long *)((volatile char *)memory + at); // the walk
}

KEPT void by_rows(void)
{
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            memory[row * SIDE + column] = row;
}

KEPT void by_columns(void)
{
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            memory[row * SIDE + column] = row; // against the grain
}

KEPT void branch(unsigned long mask)
{
    unsigned long random = 1;
    for (int i = 0; i < 100000; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        if (random & mask)
            sink = i;
    }
}

KEPT void by_chance(void)
{
    branch(1UL << 60);
    sink = 0;
}

KEPT void by_turns(void)
{
    branch(1);
    sink = 0;
}

KEPT void search(void)
{
    unsigned long random = 1;
    for (int i = 0; i < 300000; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        size_t reach = sizeof memory / 2 >> (random >> 20) % 10;
        *(volatile long *)((volatile char *)memory + (random >> 32) % reach) += i;
    }
}

static void *walk_small(void *unused)
{
    walk(SMALL, 64, 10);
    return unused;
}

static void on_tick(int signal)
{
    sink = signal;
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "walk") == 0 || strcmp(mode, "ticked") == 0) {
        signal(SIGALRM, on_tick);
        if (*mode == 't')
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
        walk(strtol(words[2], NULL, 0), strtol(words[3], NULL, 0), (int)strtol(words[4], NULL, 0));
    } else if (strcmp(mode, "matrix") == 0) {
        by_rows();
        by_columns();
        search();
    } else if (strcmp(mode, "rows") == 0) {
        by_rows();
    } else if (strcmp(mode, "branches") == 0) {
        by_chance();
        by_turns();
    } else if (strcmp(mode, "threads") == 0) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, walk_small, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    } else if (strcmp(mode, "forks") == 0) {
        for (int i = 0; i < 2; i++)
            fork();
        walk_small(NULL);
        while (wait(NULL) > 0)
            continue;
    } else {
        walk_small(NULL);
        raise(strcmp(mode, "killed") == 0 ? SIGKILL : SIGSEGV);
    }
    return 0;
}
