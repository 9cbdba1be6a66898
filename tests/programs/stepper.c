// Prints how many instructions a program runs, by single-stepping it.
#include <stdio.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    pid_t child = fork();
    if (!child) {
        personality(ADDR_NO_RANDOMIZE);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(arguments[1], arguments + 1);
        _exit(127);
    }
    unsigned long long steps = 0, previous = 0;
    for (int status; waitpid(child, &status, 0) > 0 && WIFSTOPPED(status);) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        steps += registers.rip != previous; // a repeated instruction counts once
        previous = registers.rip;
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    }
    printf("%llu\n", steps);
}
