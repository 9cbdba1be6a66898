// shares [SECONDS [THREADS]]: 75 % of the time in heavy(), and 25 % in light().
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

static double seconds = 1;

OPAQUE void heavy(unsigned long turns)
{
    SPIN(3 * turns);
}

OPAQUE void light(unsigned long turns)
{
    SPIN(turns);
}

OPAQUE void calls_heavy(unsigned long turns)
{
    heavy(turns);
    STAY();
}

OPAQUE void calls_light(unsigned long turns)
{
    light(turns);
    STAY();
}

OPAQUE void *work(void *unused)
{
    unsigned seed = 1;
    FOR_CPU_SECONDS (seconds) {
        // Uneven, so that the rounds cannot fall into step with the samples.
        unsigned long turns = 50000 + rand_r(&seed) % 200000;
        calls_heavy(turns);
        calls_light(turns);
    }
    return unused;
}

int main(int count, char **words)
{
    seconds = count > 1 ? strtod(words[1], NULL) : seconds;
    static pthread_t threads[2000];
    long thread_count = count > 2 ? strtol(words[2], NULL, 10) : 0;
    for (long i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    if (!thread_count)
        work(NULL);
    return 0;
}
