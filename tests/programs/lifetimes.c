// lifetimes WAY [PROGRAM...]: unusual ways to start a program, or to end.
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static char **program;

OPAQUE void burn(double seconds)
{
    FOR_CPU_SECONDS (seconds)
        SPIN(100000);
}

OPAQUE void *burn_and_exec(void *unused)
{
    burn(0.15);
    execv(*program, program);
    return unused;
}

OPAQUE void start_by_vfork(void)
{
    // NOLINTBEGIN: what the child does meanwhile is the point.
    if (vfork() == 0) {
        burn_and_exec(NULL);
        _exit(1);
    }
    // NOLINTEND
    wait(NULL);
}

int main(int count, char **words)
{
    program = words + 2;
    if (count > 2 && strcmp(words[1], "vfork") == 0) {
        start_by_vfork();
        return 0;
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, burn_and_exec, NULL) || pthread_join(thread, NULL);
}
