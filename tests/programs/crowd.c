// crowd COUNT [AWAKE [FORKS]]: COUNT processes, of which AWAKE wake five times a second. In each
// second it also starts FORKS that end at once. It prints a line when all are there, and ends with
// its input. Run it as the first process of a PID namespace, so that the others end with it.
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    int processes = atoi(arguments[1]);
    int awake = count > 2 ? atoi(arguments[2]) : 0, forks = count > 3 ? atoi(arguments[3]) : 0;
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < processes; i++) {
        pid_t child = fork();
        if (child < 0)
            return 1;
        while (!child)
            poll(NULL, 0, i < awake ? 200 : -1);
    }
    puts("ready");
    fflush(stdout);
    while (!poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, forks ? 1000 / forks : -1))
        if (!fork())
            _exit(0);
    return 0;
}
