// Starts thread after thread, each from the one before, beside many that only wait. After a byte
// on standard input, the next 20 each work for 20 ms in late_work(), and the program ends.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static atomic_bool is_late;
static int late_runners;

OPAQUE void late_work(void)
{
    FOR_CPU_SECONDS (0.02)
        SPIN(100000);
}

static void start(void *(*body)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, NULL) != 0 || pthread_detach(thread) != 0)
        exit(1);
}

static void *waiter(void *unused)
{
    pause();
    return unused;
}

static void *runner(void *unused)
{
    if (is_late)
        late_work();
    else
        usleep(1000);
    if (is_late && ++late_runners == 20)
        exit(0);
    start(runner);
    return unused;
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        start(waiter);
    start(runner);
    puts("ready");
    fflush(stdout);
    is_late = getchar() != EOF;
    pthread_exit(NULL);
}
