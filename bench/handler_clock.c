// Preloaded first, so that it starts last: times each call of a profiler's signal handler, which
// leaves the kernel's delivery out. At the exit it adds "CALLS NANOSECONDS" to handler.txt.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// As the kernel has it: the C library does not show the handlers of its own signals.
static struct action {
    void (*handler)(int number, siginfo_t *info, void *context);
    uint64_t flags, restorer, mask;
} timed;

static long calls, nanoseconds;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void time_handler(int number, siginfo_t *info, void *context)
{
    long start = now();
    timed.handler(number, info, context);
    nanoseconds += now() - start;
    calls++;
}

__attribute__((constructor)) static void start(void)
{
    const char *word = getenv("TIMED_SIGNAL");
    long number = word ? strtol(word, NULL, 10) : 0;
    if (syscall(SYS_rt_sigaction, number, NULL, &timed, sizeof timed.mask) != 0 ||
        !(timed.flags & SA_SIGINFO))
        return;
    struct action timing = timed;
    timing.handler = time_handler;
    syscall(SYS_rt_sigaction, number, &timing, NULL, sizeof timed.mask);
}

__attribute__((destructor)) static void report(void)
{
    FILE *file = fopen("handler.txt", "a");
    if (file) {
        fprintf(file, "%ld %ld\n", calls, nanoseconds);
        fclose(file);
    }
}
