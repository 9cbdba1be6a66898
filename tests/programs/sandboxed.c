// sandboxed kills|fails COMMAND...: works, installs a seccomp filter that forbids calls which only
// a profiler would make, works in two threads, and becomes the command.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

#define FORBID(call, verdict)                                                                      \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict)

OPAQUE void outside(void)
{
    FOR_CPU_SECONDS (0.1)
        SPIN(50000);
}

OPAQUE void *inside(void *unused)
{
    FOR_CPU_SECONDS (0.1)
        SPIN(50000);
    return unused;
}

static int install_filter(unsigned verdict)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        FORBID(SYS_timer_create, verdict),
        FORBID(SYS_shmat, verdict),
        FORBID(SYS_process_vm_readv, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    outside();
    unsigned verdict =
        strcmp(words[1], "kills") ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS;
    pthread_t thread;
    if (install_filter(verdict) != 0 || pthread_create(&thread, NULL, inside, NULL) != 0)
        return 1;
    inside(NULL);
    pthread_join(thread, NULL);
    return execvp(words[2], words + 2);
}
