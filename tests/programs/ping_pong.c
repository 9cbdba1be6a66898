// ping_pong ROUNDS TURNS: two threads hand a byte back and forth, spinning between the hand-overs.
// It prints the seconds that this took.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static int there[2], back[2];
static unsigned long rounds, turns;

OPAQUE void pings(void)
{
    char byte = 0;
    for (unsigned long i = 0; i < rounds; i++) {
        SPIN(turns);
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            exit(1);
    }
}

OPAQUE void *pongs(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;) {
        SPIN(turns);
        if (write(back[1], &byte, 1) != 1)
            exit(1);
    }
    return unused;
}

int main(int count, char **words)
{
    pthread_t other;
    struct timespec start, end;
    if (count != 3 || pipe(there) != 0 || pipe(back) != 0)
        return 2;
    rounds = strtoul(words[1], NULL, 10);
    turns = strtoul(words[2], NULL, 10);
    pthread_create(&other, NULL, pongs, NULL);
    clock_gettime(CLOCK_MONOTONIC, &start);
    pings();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
    return 0;
}
