// obeys: does what each line of its input says, answers with a line, and sleeps in between.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define MIB (1L << 20)

static void *spins(void *name)
{
    prctl(PR_SET_NAME, name);
    for (;;)
        SPIN(1000000);
}

static void fill(long size, int fd)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    memset(mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0), 1, size);
}

static void write_file(long size)
{
    static char block[MIB];
    int fd = open("written", O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (long done = 0; done < size; done += MIB)
        if (write(fd, block, MIB) != MIB)
            exit(1);
    close(fd);
}

static int start_child(long written)
{
    int child = fork();
    if (child)
        return child;
    write_file(written);
    for (;;)
        pause();
}

static int obey(const char *verb, char *rest)
{
    long number = atol(rest);
    if (!strcmp(verb, "name")) { // with | for a newline
        for (char *bar; (bar = strchr(rest, '|'));)
            *bar = '\n';
        return prctl(PR_SET_NAME, rest);
    }
    if (!strcmp(verb, "thread"))
        return pthread_create(&(pthread_t){0}, NULL, spins, strdup(rest));
    if (!strcmp(verb, "child")) // it writes that many MiB, and sleeps
        return start_child(number * MIB);
    if (!strcmp(verb, "reap"))
        return wait(NULL);
    if (!strcmp(verb, "compute"))
        FOR_CPU_SECONDS (number / 1e3)
            SPIN(100000);
    if (!strcmp(verb, "grow"))
        fill(number * MIB, -1);
    if (!strcmp(verb, "map")) { // the whole of a file
        int fd = open(rest, O_RDWR);
        fill(lseek(fd, 0, SEEK_END), fd);
    }
    if (!strcmp(verb, "write"))
        write_file(number * MIB);
    return getpid();
}

int main(void)
{
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *rest = line, *verb = strsep(&rest, " \n");
        printf("%d\n", obey(verb, strsep(&rest, "\n")));
        fflush(stdout);
    }
    return 0;
}
