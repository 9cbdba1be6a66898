// `probed_loop syscall|call COUNT [RATE]` makes that many events, at most RATE a second, and writes
// the seconds that each took to loop.txt.
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BURST 200

// Like most functions it starts with a push, which the kernel can emulate.
__attribute__((noinline, optimize("no-omit-frame-pointer"))) long probed(long number)
{
    __asm__ volatile("" : "+r"(number) : : "rbx");
    return number;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argument_count, char **arguments)
{
    long count = strtol(arguments[2], NULL, 10);
    double rate = argument_count > 3 ? strtod(arguments[3], NULL) : 0, start = now();
    for (long i = 0; i < count; i++) {
        while (rate && i % BURST == 0 && now() - start < (double)i / rate)
            continue;
        if (*arguments[1] == 's')
            syscall(SYS_getppid, i);
        else
            probed(i);
    }
    double each = (now() - start) / (double)count;
    FILE *result = fopen("loop.txt", "w");
    return !result || fprintf(result, "%.12f\n", each) < 0 || fclose(result);
}
