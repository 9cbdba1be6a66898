// Scenes that are hard for a translator. Each prints what it would print natively.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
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

// At the very end of its memory, and with faults blocked, as threads of libraries have them.
static void generated(void)
{
    char *page =
        mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    char *code = page + 4096 - 6;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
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

static char signal_stack[1 << 16];
static int channel[2];

static void skip(int signal, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    char here;
    printf("%d %d %d\n", signal, info->si_addr == (void *)registers[REG_RIP],
           (size_t)(&here - signal_stack) < sizeof signal_stack);
    registers[REG_RIP] += 2;
    registers[REG_RAX] = 42;
}

static void feed(int signal)
{
    if (++ticks == 3)
        printf("fed %zd\n", write(channel[1], "x", 1));
}

static void contexts(void)
{
    sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
    sigaction(SIGILL,
              &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    long value = 0;
    double kept = 1.5;
    __asm__ volatile("ud2" : "+a"(value), "+x"(kept));
    printf("%ld %g %d\n", value, kept, pipe(channel));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = feed, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    printf("restarted %zd\n", read(channel[0], &value, 1));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    printf("interrupted %d\n", read(channel[0], &value, 1) < 0 && errno == EINTR);
}

// A handler that clears the register must not reach the one that it interrupts.
static void clear_vector(int signal)
{
    __asm__ volatile("vpxord %zmm20, %zmm20, %zmm20");
    ticks++;
}

static void vectors(void)
{
    static const long ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    long sums[8], rounds = 0;
    signal(SIGALRM, clear_vector);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    __asm__ volatile("vpxord %zmm20, %zmm20, %zmm20");
    for (; ticks < 20; rounds++)
        __asm__ volatile("vpaddq %0, %%zmm20, %%zmm20" : : "m"(ones));
    __asm__ volatile("vmovdqu64 %%zmm20, %0" : "=m"(sums));
    printf("%d\n", sums[7] == rounds);
}

static void alignment(void)
{
    __asm__ volatile("sub $128, %%rsp; pushfq; orq $0x40000, (%%rsp); popfq; call work;"
                     "pushfq; andq $~0x40000, (%%rsp); popfq; add $128, %%rsp"
                     :
                     :
                     : "rcx", "cc");
    puts("done");
}

static void libraries(void)
{
    const char *const names[][2] = {{"libm.so.6", "ilogb"}, {"libz.so.1", "zlibCompileFlags"}};
    for (int i = 0; i < 6; i++) {
        void *library = dlopen(names[i % 2][0], RTLD_NOW);
        printf("%d\n", ((int (*)(double))dlsym(library, names[i % 2][1]))(1024));
        dlclose(library);
    }
}

static void spawning(void)
{
    pid_t child;
    printf("%d\n", posix_spawn(&child, "/missing", NULL, NULL, (char *[]){"x", NULL}, NULL));
    int status = posix_spawnp(&child, "false", NULL, NULL, (char *[]){"false", NULL}, NULL);
    waitpid(child, &status, 0);
    printf("%d\n", status);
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
    SCENE(contexts);
    SCENE(vectors);
    SCENE(alignment);
    SCENE(libraries);
    SCENE(spawning);
    SCENE(crash);
    SCENE(old_call);
    return 0;
}
