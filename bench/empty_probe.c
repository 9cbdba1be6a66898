// The least that any tracer can cost: `empty_probe [FILE OFFSET] -- COMMAND...` runs the command
// with a BPF program that does nothing on every system call's entry, or on that uprobe.
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ATTACH_MANY_UPROBES 48

static int bpf(int command, void *request, size_t size)
{
    int fd = (int)syscall(SYS_bpf, command, request, size);
    if (fd < 0) {
        perror("bpf");
        exit(1);
    }
    return fd;
}

int main(int count, char **arguments)
{
    static const struct bpf_insn nothing[] = {{BPF_ALU64 | BPF_MOV}, {BPF_JMP | BPF_EXIT}};
    static union bpf_attr load, open;
    int is_uprobe = strcmp(arguments[1], "--") != 0, status;
    load.prog_type = is_uprobe ? BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_RAW_TRACEPOINT;
    load.expected_attach_type = is_uprobe ? ATTACH_MANY_UPROBES : 0;
    load.insns = (uintptr_t)nothing;
    load.insn_cnt = 2;
    load.license = (uintptr_t) "Dual BSD/GPL";
    uint64_t program = bpf(BPF_PROG_LOAD, &load, sizeof load);
    if (is_uprobe) {
        uint64_t offset = strtoull(arguments[2], NULL, 0);
        // The program, the kind, the path, the offsets, no semaphores, no cookies, and the count.
        uint64_t link[] = {
            program, ATTACH_MANY_UPROBES, (uintptr_t)arguments[1], (uintptr_t)&offset, 0, 0, 1, 0};
        bpf(BPF_LINK_CREATE, link, sizeof link);
    } else {
        open.raw_tracepoint.name = (uintptr_t) "sys_enter";
        open.raw_tracepoint.prog_fd = program;
        bpf(BPF_RAW_TRACEPOINT_OPEN, &open, sizeof open);
    }
    char **command = arguments + (is_uprobe ? 4 : 2);
    if (fork() == 0)
        _exit(execv(command[0], command));
    return wait(&status) < 0 || status;
}
