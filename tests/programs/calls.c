// Calls whose numbers are known by construction. The first argument names the scene.
#include <dlfcn.h>
#include <errno.h>
#include <immintrin.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

static char **arguments;

OPAQUE void leaf(void)
{
    STAY();
}

OPAQUE void repeat(long count)
{
    while (count--)
        leaf();
    STAY();
}

OPAQUE int fibonacci(int n)
{
    int sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    __asm__ volatile("" : "+r"(sum));
    return sum;
}

OPAQUE void odd(int n);

OPAQUE void even(int n)
{
    SPIN(200000);
    if (n)
        odd(n - 1);
    STAY();
}

OPAQUE void odd(int n)
{
    repeat(2);
    even(n - 1);
    STAY();
}

OPAQUE void recursion(void)
{
    fibonacci(20);
    for (int i = 0; i < 100; i++)
        even(6);
    STAY();
}

OPAQUE void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    STAY();
}

OPAQUE void deep(void)
{
    descend(110000);
    STAY();
}

OPAQUE void jumps(void)
{
    leaf();
}

OPAQUE void tail(void)
{
    for (int i = 0; i < 10; i++)
        jumps();
    STAY();
}

static inline __attribute__((always_inline)) void inlined(void)
{
    SPIN(100000);
    leaf();
    STAY();
}

// gcc makes a copy of it without the argument.
__attribute__((noinline)) static void specialised(int unused)
{
    leaf();
    STAY();
}

__attribute__((no_instrument_function)) OPAQUE void unhooked(void)
{
    inlined();
    inlined();
}

OPAQUE void inlining(void)
{
    for (int i = 0; i < 500; i++) {
        inlined();
        specialised(7);
        leaf();
    }
    unhooked();
    STAY();
}

OPAQUE void *worker(void *count)
{
    repeat((long)count);
    STAY();
    return NULL;
}

OPAQUE void threads(void)
{
    pthread_t all[4];
    for (long i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, worker, (void *)(50000 * (i + 1)));
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

OPAQUE void relay(void)
{
    for (int i = 0; i < 1100; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, (void *)3);
        pthread_join(thread, NULL);
    }
}

OPAQUE void forks(void)
{
    repeat(10);
    pid_t child = fork();
    repeat(child ? 200000 : 300000);
    if (!child)
        execl("/proc/self/exe", "again", "tail", NULL);
    wait(NULL);
    STAY();
}

static volatile long ticks;

OPAQUE void on_tick(int number)
{
    leaf();
    ticks++;
}

// The signals come at any instruction, those of the hooks too.
OPAQUE void interruptions(void)
{
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long rounds = 0;
    for (; ticks < 500; rounds++)
        repeat(3);
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", rounds, ticks);
}

static ucontext_t scheduler, fibers[2];

OPAQUE void yields(int number)
{
    swapcontext(&fibers[number], &scheduler);
    leaf();
    STAY();
}

OPAQUE void first_fiber(void)
{
    for (;;)
        yields(0);
}

OPAQUE void second_fiber(void)
{
    for (;;)
        yields(1);
}

OPAQUE void coroutines(void)
{
    static char stacks[2][1 << 15];
    for (int i = 0; i < 2; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&fibers[i], i ? second_fiber : first_fiber, 0);
    }
    for (int i = 0; i < 200; i++) {
        swapcontext(&scheduler, &fibers[i % 2]);
        leaf();
    }
    STAY();
}

#define INLINED static inline __attribute__((always_inline))

static jmp_buf refuge;

INLINED void escapes(void)
{
    leaf();
    longjmp(refuge, 1);
}

INLINED void divides(void)
{
    pid_t child = fork();
    repeat(1);
    if (!child)
        _exit(0);
    wait(NULL);
}

INLINED void pauses(int number)
{
    swapcontext(&fibers[number], &scheduler);
    leaf();
}

INLINED void resumes(int number)
{
    swapcontext(&scheduler, &fibers[number]);
    leaf();
}

// Both fibers run it, but are never at the same place.
OPAQUE void twin(int number)
{
    for (int i = number;; i++) {
        if (i % 2)
            pauses(number);
        else
            swapcontext(&fibers[number], &scheduler);
        repeat(0);
    }
}

OPAQUE void detours(void)
{
    static char stacks[2][1 << 15];
    for (volatile int i = 0; i < 3; i++) {
        if (!setjmp(refuge))
            escapes();
        leaf();
    }
    divides();
    for (int i = 0; i < 2; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&fibers[i], (void (*)(void))twin, 1, i);
    }
    for (int i = 0; i < 22; i++)
        resumes(i % 2);
    STAY();
}

OPAQUE double weigh(double a, double b, double c, double d, double e, double f, double g, double h,
                    long i, long j, long k, long l, long m, long n)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h +
           (double)(i + 2 * j + 3 * k + 4 * l + 5 * m + 6 * n);
}

OPAQUE double last_of(int count, ...)
{
    va_list list;
    va_start(list, count);
    double value = 0;
    while (count--)
        value = va_arg(list, double);
    va_end(list);
    return value;
}

__attribute__((target("avx"))) OPAQUE double highest_of_four(__m256d values)
{
    return values[3];
}

__attribute__((target("avx512f"))) OPAQUE double highest_of_eight(__m512d values)
{
    return values[7];
}

__attribute__((target("avx"))) OPAQUE double passes_four(void)
{
    return highest_of_four((__m256d){1, 2, 3, 4}) + 1;
}

__attribute__((target("avx512f"))) OPAQUE double passes_eight(void)
{
    return highest_of_eight((__m512d){1, 2, 3, 4, 5, 6, 7, 8}) + 1;
}

OPAQUE void registers(void)
{
    for (int i = 0; i < 2; i++) {
        errno = 77;
        double all = weigh(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6), last = last_of(2, 1.5, 2.5);
        double four = __builtin_cpu_supports("avx") ? passes_four() : 5;
        double eight = __builtin_cpu_supports("avx512f") ? passes_eight() : 9;
        printf("%g %g %g %g %d\n", all, last, four, eight, errno);
    }
}

OPAQUE void work(unsigned long amount)
{
    SPIN(amount);
}

OPAQUE void asks_little(void)
{
    for (int i = 0; i < 9; i++)
        work(10000);
    STAY();
}

OPAQUE void asks_much(void)
{
    work(810000);
    STAY();
}

OPAQUE void uneven(void)
{
    FOR_CPU_SECONDS (0.4) {
        asks_little();
        asks_much();
    }
}

OPAQUE void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        ((void (*)(void))dlsym(library, "plugin"))();
        dlclose(library);
    }
    STAY();
}

OPAQUE void crash(void)
{
    repeat(1000);
    raise(SIGKILL);
    STAY();
}

OPAQUE void many(void)
{
    puts("started");
    fflush(stdout);
    getchar();
    repeat(400000);
    STAY();
}

OPAQUE void idles(void)
{
    FOR_CPU_SECONDS (0.1)
        repeat(10000);
}

// It is in the C library, but in none of its headers.
void moncontrol(int is_on);

OPAQUE void phases(void)
{
    repeat(1);
    for (int i = 0; i < 100; i++) {
        moncontrol(1);
        repeat(3);
        moncontrol(0);
        repeat(1000);
        fibonacci(3);
    }
    moncontrol(1);
    fibonacci(2);
    STAY();
}

OPAQUE void sandbox(void)
{
    repeat(10);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    fibonacci(5);
    syscall(SYS_exit, 0);
}

OPAQUE void profiling_timer(void)
{
    struct itimerval timer;
    struct sigaction action;
    getitimer(ITIMER_PROF, &timer);
    sigaction(SIGPROF, NULL, &action);
    printf("%ld %d\n", (long)timer.it_interval.tv_usec, action.sa_handler != SIG_DFL);
}

#define SCENE(name)                                                                                \
    if (strcmp(argv[1], #name) == 0)                                                               \
    name()

int main(int argc, char **argv)
{
    arguments = argv + 2;
    SCENE(recursion);
    SCENE(deep);
    SCENE(tail);
    SCENE(inlining);
    SCENE(threads);
    SCENE(relay);
    SCENE(forks);
    SCENE(interruptions);
    SCENE(coroutines);
    SCENE(detours);
    SCENE(idles);
    SCENE(phases);
    SCENE(sandbox);
    SCENE(registers);
    SCENE(uneven);
    SCENE(plugins);
    SCENE(crash);
    SCENE(many);
    SCENE(profiling_timer);
    return 0;
}
