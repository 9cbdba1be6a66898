// stopwatch RESULT COMMAND...: runs the command, and writes what it cost to RESULT as JSON.
//
// A process's peak memory starts at its parent's size, so the parent has to be this small.
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 125;
    pid_t child;
    double start = read_clock(CLOCK_MONOTONIC);
    int failure = posix_spawnp(&child, arguments[2], NULL, NULL, arguments + 2, environ);
    if (failure) {
        fprintf(stderr, "cannot run %s: %s\n", arguments[2], strerror(failure));
        return 127;
    }

    // Until it is reaped, the child's clock tells its own time apart from its descendants'.
    siginfo_t end;
    clockid_t child_clock;
    if (waitid(P_PID, child, &end, WEXITED | WNOWAIT) || clock_getcpuclockid(child, &child_clock))
        return 125;
    double wall = read_clock(CLOCK_MONOTONIC) - start, own_cpu = read_clock(child_clock);
    struct rusage usage;
    FILE *result = wait4(child, NULL, 0, &usage) == child ? fopen(arguments[1], "we") : NULL;
    if (!result)
        return 125;
    fprintf(result, "{\"wall\": %.6f, \"cpu\": %.6f, \"own_cpu\": %.6f, \"memory\": %ld}\n", wall,
            seconds(usage.ru_utime) + seconds(usage.ru_stime), own_cpu, usage.ru_maxrss * 1024);
    if (fclose(result))
        return 125;
    return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}
