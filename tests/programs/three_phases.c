// three_phases [SECONDS]: computes, sleeps and then waits on a lock, each for that long.
// It prints how long each really took, which a loaded machine stretches.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

static double seconds = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t step;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

OPAQUE void computes(void)
{
    FOR_CPU_SECONDS (seconds)
        SPIN(200000);
}

OPAQUE void sleeps(void)
{
    usleep((useconds_t)(seconds * 1e6));
    STAY();
}

OPAQUE void waits_on_lock(void)
{
    pthread_mutex_lock(&lock);
    STAY();
}

OPAQUE void *holds_lock(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&step);
    usleep((useconds_t)(seconds * 1e6));
    pthread_mutex_unlock(&lock);
    STAY();
    return unused;
}

int main(int count, char **words)
{
    seconds = count > 1 ? strtod(words[1], NULL) : seconds;
    computes();
    double before_sleep = now();
    sleeps();
    double slept = now() - before_sleep;

    pthread_t holder;
    pthread_barrier_init(&step, NULL, 2);
    pthread_create(&holder, NULL, holds_lock, NULL);
    pthread_barrier_wait(&step);
    double before_lock = now();
    waits_on_lock();
    printf("%f %f %f\n", seconds, slept, now() - before_lock);
    return pthread_join(holder, NULL);
}
