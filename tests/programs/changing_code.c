// changing_code WAY [WORD...]: does things to its own code that a profiler must follow.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "spin.h"

#define PAGE 4096

// In a page of its own.
OPAQUE __attribute__((aligned(PAGE), section("moving"))) void spin(void)
{
    FOR_CPU_SECONDS (0.15)
        SPIN(100000);
}

OPAQUE void call(void *library, const char *name)
{
    void (*function)(void) = dlsym(library, name);
    printf("%p\n", function);
    function();
    STAY();
}

static void *open_from_memory(const char *path)
{
    int fd = memfd_create("plugin", 0);
    sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30);
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    void *library = dlopen(link, RTLD_NOW);
    close(fd);
    return library;
}

static void move_text(void)
{
    static char copy[PAGE];
    memcpy(copy, spin, PAGE);
    void *page =
        mmap(spin, PAGE, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, copy, PAGE);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

// Tells whoever started the program that it is ready, and runs until it is ended.
OPAQUE void serve(void)
{
    puts("ready");
    fflush(stdout);
    for (;;)
        spin();
}

int main(int count, char **words)
{
    const char *way = words[1];
    if (strcmp(way, "unlinked") == 0) {
        void *library = dlopen(words[2], RTLD_NOW);
        unlink(words[2]);
        call(library, "one");
    } else if (strcmp(way, "memfd") == 0) {
        call(open_from_memory(words[2]), "one");
    } else if (strcmp(way, "in-turn") == 0) {
        for (int i = 2; i < count; i += 2) {
            void *library = dlopen(words[i], RTLD_NOW);
            call(library, words[i + 1]);
            dlclose(library);
        }
    } else if (strcmp(way, "deleted") == 0) {
        unlink(words[0]);
        spin();
    } else if (strcmp(way, "replaced") == 0) {
        rename(words[2], words[0]);
        spin();
    } else {
        if (strcmp(way, "moved") == 0)
            move_text();
        count > 2 ? serve() : spin();
    }
    STAY();
    return 0;
}
