// crowd COUNT [AWAKE [FORKS]]: COUNT processes, of which AWAKE wake five times a second. In each
// second it also starts FORKS that end at once. It prints a line when all are there, and ends with
// its input. Run it as the first process of a PID namespace, so that the others end with it.
#define _GNU_SOURCE
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// So many share an address space, so that a large crowd takes little memory.
#define FAMILY 20
#define STACK_SIZE 16384

static int rest(void *wakes)
{
    for (;;)
        poll(NULL, 0, wakes ? 200 : -1);
    return 0;
}

static bool start_siblings(int count, int awake)
{
    static _Alignas(16) char stacks[FAMILY][STACK_SIZE];
    const int sharing = CLONE_VM | CLONE_FILES | CLONE_FS | CLONE_PARENT | SIGCHLD;
    for (int i = 1; i < count; i++)
        if (clone(rest, stacks[i] + STACK_SIZE, sharing, i < awake ? "wakes" : NULL) < 0)
            return false;
    return true;
}

static bool start_family(int count, int awake, const int *reports)
{
    bool has_started = false;
    pid_t first = fork();
    if (!first) {
        has_started = start_siblings(count, awake);
        if (write(reports[1], &has_started, 1) == 1)
            rest(awake > 0 ? "wakes" : NULL);
        _exit(1);
    }
    return first > 0 && read(reports[0], &has_started, 1) == 1 && has_started;
}

int main(int count, char **arguments)
{
    int processes = atoi(arguments[1]);
    int awake = count > 2 ? atoi(arguments[2]) : 0, forks = count > 3 ? atoi(arguments[3]) : 0;
    signal(SIGCHLD, SIG_IGN);
    int reports[2];
    if (pipe(reports) != 0)
        return 1;
    for (int i = 0; i < processes; i += FAMILY)
        if (!start_family(processes - i < FAMILY ? processes - i : FAMILY, awake - i, reports))
            return 1;
    puts("ready");
    fflush(stdout);
    while (!poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, forks ? 1000 / forks : -1))
        if (!fork())
            _exit(0);
    return 0;
}
