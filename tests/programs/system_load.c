// Uses known amounts of what the recorded series measure. Each argument is one step:
//     hold=MIB    keeps that much memory resident
//     write=MIB   writes that much to the file "written", and reads it back from the disk
//     child=MIB   has a child do so, and waits for it
//     crowd=N     runs N threads on one CPU for a second
//     sleep=MS
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)

static _Atomic int stop;

static void write_and_read(long size)
{
    static _Alignas(4096) char block[MIB];
    int fd = open("written", O_RDWR | O_CREAT | O_TRUNC | O_DIRECT, 0600);
    for (long i = 0; i < size; i++)
        if (pwrite(fd, block, MIB, i * MIB) != MIB || pread(fd, block, MIB, i * MIB) != MIB)
            exit(3);
    close(fd);
}

static void *spin(void *unused)
{
    while (!stop)
        continue;
    return unused;
}

static void crowd(long count)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (pthread_t thread; count--;)
        pthread_create(&thread, NULL, spin, NULL);
    sleep(1);
    stop = 1;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        char *step = strtok(arguments[i], "=");
        long amount = strtol(strtok(NULL, ""), NULL, 10);
        if (strcmp(step, "hold") == 0 &&
            mmap(NULL, amount * MIB, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
            return 1;
        if (strcmp(step, "write") == 0)
            write_and_read(amount);
        if (strcmp(step, "child") == 0 && fork() == 0) {
            write_and_read(amount);
            return 0;
        }
        wait(NULL);
        if (strcmp(step, "crowd") == 0)
            crowd(amount);
        if (strcmp(step, "sleep") == 0)
            usleep(amount * 1000);
    }
}
