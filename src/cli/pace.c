#include "cli/pace.h"

#include <signal.h>
#include <sys/time.h>

static sigset_t awaited(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGALRM);
    static const int endings[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    return signals;
}

void pace_start(uint64_t interval)
{
    sigset_t signals = awaited();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    struct timeval beat = {(time_t)(interval / SECOND), (long)(interval % SECOND / MICROSECOND)};
    setitimer(ITIMER_REAL, &(struct itimerval){beat, beat}, NULL);
}

bool pace_wait(void)
{
    sigset_t signals = awaited();
    int received = 0;
    return sigwait(&signals, &received) == 0 && received == SIGALRM;
}
