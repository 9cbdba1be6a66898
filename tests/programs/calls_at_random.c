// Calls at random in every way that can confuse a stack, and prints the path of each call.
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

#define UNCOUNTED __attribute__((no_instrument_function))
#define MAX_DEPTH 9

struct path {
    char text[2 * MAX_DEPTH + 4];
    sigjmp_buf *refuge;
};

typedef void function(struct path path);
static function *functions[5];
static function *signalled;
static struct path *signalled_path;
static int budget = 4000;

UNCOUNTED OPAQUE static void without_hooks(int depth, function *callee, struct path path)
{
    // It leaves the words of earlier frames as they were.
    volatile char untouched[512];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    if (depth)
        without_hooks(depth - 1, callee, path);
    else
        callee(path);
    STAY();
}

UNCOUNTED OPAQUE static void on_signal(int number)
{
    signalled(*signalled_path);
    STAY();
}

#define DEFINE(name, prepare)                                                                      \
    OPAQUE static void name(struct path path)                                                      \
    {                                                                                              \
        puts(strcat(path.text, #name));                                                            \
        while (strlen(path.text) < MAX_DEPTH && rand() % 3 && budget-- > 0) {                      \
            function *callee = functions[rand() % 5];                                              \
            prepare;                                                                               \
            switch (rand() % 8) {                                                                  \
            case 0:                                                                                \
                without_hooks(rand() % 50, callee, path);                                          \
                break;                                                                             \
            case 1:                                                                                \
                signalled = callee;                                                                \
                signalled_path = &path;                                                            \
                raise(rand() % 2 ? SIGUSR1 : SIGUSR2);                                             \
                break;                                                                             \
            case 2:                                                                                \
                if (rand() % 4 == 0)                                                               \
                    siglongjmp(*path.refuge, 1);                                                   \
                break;                                                                             \
            default:                                                                               \
                callee(path);                                                                      \
            }                                                                                      \
        }                                                                                          \
        STAY();                                                                                    \
    }

DEFINE(a, )
DEFINE(b, )
DEFINE(c, __asm__ volatile("" : : "r"(alloca(rand() % 8 * 16)) : "memory"))
DEFINE(d, _Alignas(64) char aligned[64]; __asm__ volatile("" : : "r"(aligned) : "memory"))

OPAQUE static void e(struct path path)
{
    sigjmp_buf refuge;
    puts(strcat(path.text, "e"));
    path.refuge = &refuge;
    sigsetjmp(refuge, 1);
    while (strlen(path.text) < MAX_DEPTH && rand() % 3 && budget-- > 0)
        functions[rand() % 5](path);
    STAY();
}

int main(int argc, char **argv)
{
    // In this frame, so that it lies above those that a signal interrupts.
    char signal_stack[1 << 20];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK},
              NULL);
    memcpy(functions, (function *[]){a, b, c, d, e}, sizeof functions);
    srand(strtoul(argv[1], NULL, 10));
    while (budget > 0)
        e((struct path){{0}});
    return 0;
}
