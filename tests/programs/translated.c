// Scenes that are hard for a translator. Each prints what it would print natively.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define REQUEST(number)                                                                            \
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"          \
                     "xchgq %%rbx, %%rbx"                                                          \
                     :                                                                             \
                     : "a"((long[6]){0x43540000 + (number)})                                       \
                     : "rdx", "cc", "memory")

static volatile int ticks, turn;
static sigjmp_buf back;
static ucontext_t outer, inner;

// Exactly 2002 instructions.
void work(void);
__asm__(".text; .type work, @function; work: mov $1000, %ecx; 1: dec %ecx; jnz 1b; ret;"
        ".size work, . - work");

static void tick(int signal)
{
    ticks++;
}

static void signals(void)
{
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    long calls = 0;
    for (; ticks < 100; calls++)
        work();
    printf("%ld\n", calls);
}

static void escape(int signal)
{
    siglongjmp(back, 1);
}

static APART void faults(void)
{
    signal(SIGSEGV, escape);
    for (volatile int i = 0; i < 10; i++) {
        if (!sigsetjmp(back, 1))
            *(volatile int *)8 = 0;
        work();
    }
}

static void *answer(void *unused)
{
    while (!turn)
        continue;
    work();
    turn = 2;
    return NULL;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, answer, NULL);
    for (turn = 1; turn != 2;)
        continue;
    pthread_join(thread, NULL);
    if (!fork()) {
        work();
        _exit(0);
    }
    wait(NULL);
    work();
}

static APART void coroutine(void)
{
    for (;;) {
        work();
        swapcontext(&inner, &outer);
    }
}

static APART void coroutines(void)
{
    static char stack[1 << 16];
    getcontext(&inner);
    inner.uc_stack = (stack_t){stack, 0, sizeof stack};
    makecontext(&inner, coroutine, 0);
    for (volatile int i = 0; i < 5; i++) {
        swapcontext(&outer, &inner);
        work();
    }
}

static void generated(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long sum = 0;
    for (int i = 0; i < 1000; i++) {
        memcpy(code, (unsigned char[]){0xb8, i & 255, i >> 8, 0, 0, 0xc3}, 6);
        sum += ((int (*)(void))code)();
    }
    printf("%ld\n", sum);
}

static void requests(void)
{
    work();
    REQUEST(1);
    work();
    REQUEST(2);
    work();
    REQUEST(2);
    work();
}

static void crash(void)
{
    work();
    __builtin_trap();
}

static void old_call(void)
{
    __asm__ volatile("int $0x80" : : "a"(20));
}

int main(int count, char **arguments)
{
#define SCENE(name)                                                                                \
    if (strcmp(arguments[1], #name) == 0)                                                          \
    name()
    SCENE(signals);
    SCENE(faults);
    SCENE(threads);
    SCENE(coroutines);
    SCENE(generated);
    SCENE(requests);
    SCENE(crash);
    SCENE(old_call);
    return 0;
}
