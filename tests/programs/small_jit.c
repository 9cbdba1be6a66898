// small_jit map|dump|late|none [wait]: generates a function, and later another at the same address.
// Each calls a helper, through a frame that leaves the frame pointer to its caller.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define CODE_SIZE 64

static FILE *names;
static int is_dump;

OPAQUE void old_helper(void)
{
    FOR_CPU_SECONDS (0.2)
        SPIN(100000);
}

OPAQUE void new_helper(void)
{
    FOR_CPU_SECONDS (0.2)
        SPIN(100000);
}

static void open_names(void)
{
    char path[64];
    snprintf(path, sizeof path, is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    names = fopen(path, is_dump ? "w+" : "a");
    if (!is_dump)
        return;
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
    fwrite(header, sizeof header, 1, names);
    (void)!mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(names), 0);
}

// A jitdump stays in its buffer until the exit.
static void announce(uint8_t *code, const char name[static 8])
{
    if (!is_dump) {
        fprintf(names, "%p %x %s\n", code, CODE_SIZE, name);
        fflush(names);
        return;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t load[8] = {sizeof load << 32,
                        now.tv_sec * 1000000000 + now.tv_nsec,
                        0,
                        (uintptr_t)code,
                        (uintptr_t)code,
                        CODE_SIZE};
    memcpy(&load[7], name, 8);
    fwrite(load, sizeof load, 1, names);
}

// sub $FRAME,%rsp; call *%rdi; add $FRAME,%rsp; ret
static void generate(uint8_t *code, uint8_t frame, uint8_t padding)
{
    const uint8_t body[] = {0x48, 0x83, 0xec, frame, 0xff, 0xd7, 0x48, 0x83, 0xc4, frame, 0xc3};
    memset(code, padding, CODE_SIZE);
    memcpy(code, body, sizeof body);
}

OPAQUE void enter(uint8_t *code, void (*helper)(void))
{
    ((void (*)(void (*)(void)))code)(helper);
    STAY();
}

int main(int count, char **words)
{
    is_dump = strcmp(words[1], "dump") == 0;
    int is_timely = is_dump || strcmp(words[1], "map") == 0;
    uint8_t *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    generate(code, 8, 0xcc);
    if (is_timely) {
        open_names();
        announce(code, "old_one");
    }
    printf("%d\n", getpid());
    fflush(stdout);
    do
        enter(code, old_helper);
    while (count > 2);

    // Like real code, it has been dead for a while when it is replaced.
    usleep(300000);
    generate(code, 40, 0xf4);
    if (is_timely)
        announce(code, "new_one");
    enter(code, new_helper);
    if (strcmp(words[1], "late") == 0) {
        open_names();
        announce(code, "new_one");
    }
    return 0;
}
