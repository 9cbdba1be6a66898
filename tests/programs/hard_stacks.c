// hard_stacks CASE [SECONDS]: spends its time under frames that are hard to unwind.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "spin.h"

#define KEEP(pointer) __asm__ volatile("" ::"r"(pointer) : "memory")

static double seconds = 0.4;
static unsigned long turns = 300000;

OPAQUE void leaf(void)
{
    SPIN(turns);
}

OPAQUE void handler(int number)
{
    leaf();
    STAY();
}

OPAQUE void in_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    STAY();
}

OPAQUE void in_vdso(void)
{
    struct timespec now;
    for (int i = 0; i < 5000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

OPAQUE void in_plt(void)
{
    for (int i = 0; i < 50000; i++)
        KEEP(pthread_getspecific(0));
}

OPAQUE int compare(const void *a, const void *b)
{
    leaf();
    return a != b;
}

OPAQUE void in_callback(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
    STAY();
}

// The compiler realigns this frame through a register other than the frame pointer.
OPAQUE void in_aligned_frame(void)
{
    __attribute__((aligned(128))) char aligned[128];
    char *varying = alloca(turns % 100 + 16);
    KEEP(aligned);
    KEEP(varying);
    leaf();
    STAY();
}

// Each of these spins itself, and then calls leaf().
void no_tables(void), wrong_tables(void), computed_frame(void);
#define SPIN_THEN_CALL "mov $300000, %ebx\n1: imul %rax, %rax\ndec %rbx\njnz 1b\ncall leaf\n"
#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.globl " name "\n.type " name ", @function\n" name ":\n" body ".size " name    \
            ", . - " name "\n")
#define OWN_FRAME                                                                                  \
    "push %rbx\npush %rbp\nsub $40, %rsp\nxor %ebp, %ebp\n" SPIN_THEN_CALL                         \
    "add $40, %rsp\npop %rbp\npop %rbx\nret\n"
FUNCTION("no_tables", OWN_FRAME);
FUNCTION("wrong_tables", ".cfi_startproc\n" OWN_FRAME ".cfi_endproc\n");
// As in OpenSSL: the old stack pointer is kept in the new frame, so CFA = *(rsp + 8) + 16.
FUNCTION("computed_frame", ".cfi_startproc\npush %rbx\n.cfi_adjust_cfa_offset 8\n"
                           ".cfi_offset rbx, -16\nmov %rsp, %r9\n.cfi_def_cfa_register r9\n"
                           "sub $64, %rsp\nand $-64, %rsp\nmov %r9, 8(%rsp)\n"
                           ".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 16\n" SPIN_THEN_CALL
                           "mov 8(%rsp), %rsp\n.cfi_def_cfa rsp, 16\npop %rbx\n"
                           ".cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n");

// As in OpenSSL's AES-GCM: the frame is based on %rax, across a call that leaves it alone.
void scratch_base(void), lost_base(void), in_red_zone(void);
#define SPIN_HERE "mov $300000, %ecx\n1: imul %rdx, %rdx\ndec %rcx\njnz 1b\n"
#define BASED_ON_RAX(callee)                                                                       \
    ".cfi_startproc\nmov %rsp, %rax\n.cfi_def_cfa_register rax\nsub $64, %rsp\nand $-64, %rsp\n"   \
    "call " callee "\nmov %rax, %rsp\n.cfi_def_cfa_register rsp\nret\n.cfi_endproc\n"
FUNCTION("spares_rax", ".cfi_startproc\n" SPIN_HERE "ret\n.cfi_endproc\n");
FUNCTION("scratch_base", BASED_ON_RAX("spares_rax"));
// This callee has %rax point at its own return address for a while.
FUNCTION("borrows_rax", ".cfi_startproc\nmov %rax, %rsi\nmov %rsp, %rax\n" SPIN_HERE
                        "mov %rsi, %rax\nret\n.cfi_endproc\n");
FUNCTION("lost_base", BASED_ON_RAX("borrows_rax"));
// As in its SHA-512: the stack pointer wanders, and CFA = *(rsp - 8) + 8.
FUNCTION("chooses", ".cfi_startproc\ntest %rsp, %rsp\njnz wanders\nret\n.cfi_endproc\n");
FUNCTION("wanders", ".cfi_startproc\nmov %rsp, %rax\n.cfi_def_cfa_register rax\nsub $64, %rsp\n"
                    "and $-64, %rsp\nmov %rax, (%rsp)\nmov $256, %r8d\nsub %r8, %rsp\n"
                    "mov %rax, -8(%rsp)\n.cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"
                    "xor %eax, %eax\n" SPIN_HERE "mov (%rsp,%r8), %rsp\n.cfi_def_cfa rsp, 8\nret\n"
                    ".cfi_endproc\n");
FUNCTION("in_red_zone", ".cfi_startproc\npush %rax\n.cfi_adjust_cfa_offset 8\ncall chooses\n"
                        "pop %rax\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n");

OPAQUE void fiber(void)
{
    leaf();
    STAY();
}

OPAQUE void in_fiber(void)
{
    static char stack[1 << 16];
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, fiber, 0);
    swapcontext(&here, &there);
}

OPAQUE __attribute__((noreturn)) void never_returns(void)
{
    FOR_CPU_SECONDS (seconds)
        leaf();
    exit(0);
}

// Its return address lies in whatever follows it.
OPAQUE void ends_in_call(void)
{
    never_returns();
}

// The middle of the buffer is never touched, which stops the kernel's copy.
OPAQUE void in_hollow_frame(void)
{
    char buffer[48 << 10];
    KEEP(buffer);
    leaf();
    STAY();
}

OPAQUE void huge_frame(double length)
{
    char buffer[200 << 10];
    KEEP(buffer);
    FOR_CPU_SECONDS (length)
        leaf();
    STAY();
}

OPAQUE void in_huge_frame(void)
{
    huge_frame(seconds);
    STAY();
}

OPAQUE void recurse(int depth)
{
    char buffer[200];
    KEEP(buffer);
    if (depth)
        recurse(depth - 1);
    else
        FOR_CPU_SECONDS (seconds)
            leaf();
    STAY();
}

OPAQUE void in_recursion(void)
{
    recurse(3000);
    STAY();
}

// Two callers take turns at the same depth, so the live stack is often not the sampled one.
// The innermost frame says which of them is right.
OPAQUE void for_first(void)
{
    SPIN(20000);
}

OPAQUE void for_second(void)
{
    SPIN(20001);
}

OPAQUE void shared_huge_frame(void (*inner)(void), double length)
{
    char buffer[100 << 10];
    KEEP(buffer);
    FOR_CPU_SECONDS (length)
        inner();
    STAY();
}

OPAQUE void first(double length)
{
    shared_huge_frame(for_first, length);
    STAY();
}

OPAQUE void second(double length)
{
    shared_huge_frame(for_second, length);
    STAY();
}

OPAQUE void in_turns(void)
{
    for (int shift = 0; shift < 10; shift += 3) {
        first(0.0001 * (1 << shift));
        second(0.0001 * (1 << shift));
    }
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    CASE(in_signal),        CASE(in_vdso),      CASE(in_plt),          CASE(in_callback),
    CASE(in_aligned_frame), CASE(no_tables),    CASE(wrong_tables),    CASE(computed_frame),
    CASE(in_fiber),         CASE(ends_in_call), CASE(in_hollow_frame), CASE(in_huge_frame),
    CASE(in_recursion),     CASE(in_turns),     CASE(scratch_base),    CASE(lost_base),
    CASE(in_red_zone),
};

OPAQUE void *repeat(void *name)
{
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, name) != 0)
            continue;
        FOR_CPU_SECONDS (seconds)
            cases[i].run();
        return NULL;
    }
    exit(2);
}

int main(int count, char **words)
{
    if (count < 2)
        return 2;
    seconds = count > 2 ? strtod(words[2], NULL) : seconds;
    pthread_t thread;
    if (count > 3) // any third word: on a thread
        return pthread_create(&thread, NULL, repeat, words[1]) || pthread_join(thread, NULL);
    repeat(words[1]);
    return 0;
}
