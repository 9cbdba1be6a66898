// Watches the clock for a second, and prints the percentage of it that passed in gaps: the time
// that interrupts and other tasks took from this program.
#include <stdio.h>
#include <time.h>

#define SHORTEST_GAP 1e-6

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    double start = now(), last = start, stolen = 0;
    while (last - start < 1) {
        double time = now();
        stolen += time - last > SHORTEST_GAP ? time - last : 0;
        last = time;
    }
    printf("%f\n", 100 * stolen / (last - start));
    return 0;
}
