// Allocates in known ways: `allocates SCENARIO [ARGUMENT...]`. Build it with -fno-builtin.
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../include/sonde/control.h"

#ifdef __clang__
#define APART __attribute__((noinline, disable_tail_calls))
#else
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define CHECK(condition) ((condition) ? (void)0 : abort())
#define PAGE ((size_t)4096)

static char **words;
static volatile size_t too_much = SIZE_MAX / 2;

static long number(int index)
{
    return strtol(words[index], NULL, 10);
}

#define SITE(name)                                                                                 \
    APART void *name(size_t size)                                                                  \
    {                                                                                              \
        return malloc(size);                                                                       \
    }
// clang-format off
SITE(first) SITE(second) SITE(third) SITE(kept) SITE(brief)
    // clang-format on

    APART void family(void)
{
    void *aligned;
    CHECK(posix_memalign(&aligned, 256, 1) == 0);
    CHECK(posix_memalign(&(void *){0}, 3, 5000) == EINVAL);
    void *blocks[] = {aligned,         malloc(2),         calloc(2, 2),
                      memalign(64, 8), realloc(NULL, 16), aligned_alloc(32, 32),
                      valloc(64),      malloc(0),         reallocarray(NULL, 2, 64)};
    CHECK(!malloc(too_much) && !calloc(too_much, 4) && errno == ENOMEM);
    errno = EDOM;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
    free(NULL);
    CHECK(errno == EDOM);
}

// jemalloc's own functions; the low bits of the flags are the alignment's logarithm.
APART void extended(void)
{
    char *(*mallocx)(size_t, int) = dlsym(RTLD_DEFAULT, "mallocx");
    char *(*rallocx)(void *, size_t, int) = dlsym(RTLD_DEFAULT, "rallocx");
    size_t (*xallocx)(void *, size_t, size_t, int) = dlsym(RTLD_DEFAULT, "xallocx");
    void (*dallocx)(void *, int) = dlsym(RTLD_DEFAULT, "dallocx");
    void (*sdallocx)(void *, size_t, int) = dlsym(RTLD_DEFAULT, "sdallocx");
    char *zeroed = mallocx(100, 0x40 | 8);
    CHECK((uintptr_t)zeroed % 256 == 0 && !zeroed[99]);
    zeroed[99] = 7;
    char *moved = rallocx(zeroed, 20000, 0);
    CHECK(moved[99] == 7 && !rallocx(moved, too_much, 0) && !mallocx(too_much, 0));
    CHECK(xallocx(moved, 1 << 30, 0, 0) < 1 << 30);
    sdallocx(mallocx(3, 0), 3, 0);
    dallocx(malloc(40), 0);
    free(mallocx(5000, 0));
}

APART void *regrow(void *block, size_t size)
{
    return realloc(block, size);
}

APART void reallocs(void)
{
    void *block = first(100);
    for (size_t size = 1000; size <= 10000000; size *= 10)
        block = regrow(block, size);
    regrow(block, 7);
    CHECK(!regrow(second(50), too_much));
    regrow(third(30), 0);
}

// The peak lasts only an instant, and is not when any one stack holds the most.
APART void peak(void)
{
    free(first(5000000));
    void *held[] = {first(3000000), second(2000000)};
    free(third(1000000));
    free(held[0]);
    kept(100);
    free(second(3500000));
    free(held[1]);
    for (int i = 0; i < 200000; i++)
        free(brief(24));
}

static void run_threads(long count, void *(*routine)(void *))
{
    pthread_t threads[64];
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, routine, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *_Atomic shared[16];

APART void *trade(void *unused)
{
    for (long i = 0, count = number(1); i < count; i++)
        free(atomic_exchange(&shared[i % 16], i % 2 ? first(48) : regrow(second(16), 48)));
    return NULL;
}

APART void threads(void)
{
    run_threads(number(0), trade);
}

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

APART void *take_turns(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        pthread_mutex_lock(&turn);
        void *block = first(100000);
        free(atomic_exchange(&shared[0], block));
        pthread_mutex_unlock(&turn);
    }
    return NULL;
}

APART void turns(void)
{
    run_threads(4, take_turns);
}

APART void *keep_one(void *unused)
{
    static atomic_int serial;
    char name[16];
    snprintf(name, sizeof name, "keeper-%d", serial++);
    prctl(PR_SET_NAME, name);
    return kept(10);
}

APART void relay(void)
{
    for (long i = 0; i < number(0); i++)
        run_threads(2, keep_one);
}

APART void *allocate_briefly(void *unused)
{
    free(brief(10));
    return NULL;
}

// A thread starts while the address space has room for its stack, but not for much more.
APART void cramped(void)
{
    unsigned long pages;
    CHECK(fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages) == 1);
    struct rlimit limit = {(pages + 256) * PAGE, RLIM_INFINITY};
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 32 * PAGE);
    pthread_t thread;
    CHECK(pthread_create(&thread, &small, allocate_briefly, NULL) == 0);
    pthread_join(thread, NULL);
    kept(10);
}

APART void *churn_alone(void *unused)
{
    for (long i = 0, count = number(1); i < count; i++) {
        void *block = first(16 + i % 200);
        free(second(32));
        free(block);
    }
    return NULL;
}

APART void churn(void)
{
    if (number(0))
        run_threads(number(0), churn_alone);
    else
        churn_alone(NULL);
}

APART void forks(void)
{
    void *inherited = first(1000);
    for (int way = 0; way < 4; way++) {
        pid_t child = way == 1 ? (pid_t)syscall(SYS_fork) : fork();
        if (!child) {
            free(inherited);
            second(200);
            if (way == 2)
                execle(words[-2], words[-2], "end", "exit", NULL, (char *[]){NULL});
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
    third(30);
}

APART void end(void)
{
    for (int i = 0; i < 5000; i++)
        kept(10);
    if (strcmp(words[0], "close") == 0)
        closefrom(0);
    if (strcmp(words[0], "sandbox") == 0) {
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
        for (int i = 0; i < 100000; i++)
            free(brief(10));
        syscall(SYS_exit, 0);
    }
    third(1);
    if (strcmp(words[0], "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(words[0], "kill") == 0)
        raise(SIGKILL);
    if (strcmp(words[0], "_exit") == 0)
        _exit(3);
}

APART void use_plugin(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    ((void (*)(void))dlsym(library, "enter"))();
    dlclose(library);
}

APART void plugins(void)
{
    for (long i = 0; i < number(0); i++)
        use_plugin(words[1 + i % 2]);
}

APART void *load_or_allocate(void *index)
{
    if (index)
        plugins();
    for (int i = 0; !index && i < 300000; i++)
        free(brief(10));
    return NULL;
}

APART void racing_plugins(void)
{
    run_threads(3, load_or_allocate);
}

// A seeded walk through frames of equal and of changing sizes, which leaves stale return addresses
// all over the stack. A block's size spells its path in base 3, after a leading 1.
void turn_0(size_t path, int depth), turn_1(size_t path, int depth), turn_2(size_t path, int depth);

static inline __attribute__((always_inline)) void wander(size_t path, int depth)
{
    for (int tries = rand() % 3; depth && tries >= 0; tries--) {
        int way = rand() % 3;
        (void (*[])(size_t, int)){turn_0, turn_1, turn_2}[way](path * 3 + way, depth - 1);
    }
    if (rand() % 2)
        free(malloc(path));
}

APART void turn_0(size_t path, int depth)
{
    wander(path, depth);
}

APART void turn_1(size_t path, int depth)
{
    wander(path, depth);
}

APART void turn_2(size_t path, int depth)
{
    *(volatile char *)alloca(1 + rand() % 8 * 16) = 0;
    wander(path, depth);
}

APART void maze(void)
{
    srand(number(0));
    for (int i = 0; i < 500; i++)
        wander(1, 7);
}

APART void descend(long depth)
{
    if (depth)
        descend(depth - 1);
    else
        first(1);
}

APART void deep(void)
{
    descend(number(0));
    second(1);
}

APART void on_signal(int signal_number)
{
    first(1);
}

APART void in_fiber(void)
{
    second(1);
}

APART void realigned(size_t size)
{
    _Alignas(64) volatile char aligned[64] = {0};
    *(volatile char *)alloca(size) = aligned[0];
    third(1);
}

APART void odd_stacks(void)
{
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    char *stack = mmap(NULL, 17 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + 16 * PAGE, PAGE, PROT_NONE);
    ucontext_t fiber, back;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 16 * PAGE};
    fiber.uc_link = &back;
    makecontext(&fiber, in_fiber, 0);
    swapcontext(&back, &fiber);
    realigned(100);
}

APART void mappings(void)
{
    char *pages = mmap(NULL, 100 * PAGE - 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + 10 * PAGE, 20 * PAGE);
    CHECK(munmap(pages + 1, PAGE) != 0);
    CHECK(mremap(pages, 10 * PAGE, 50 * PAGE, 0) == MAP_FAILED);
    CHECK(mremap(pages, 10 * PAGE, 15 * PAGE, 0) == pages);
    first(50000000);
}

APART void hoard(void)
{
    for (long i = number(0); i; i--)
        kept(number(1));
}

APART void mixed(void)
{
    for (int i = 0; i < 1000000; i++) {
        free(brief(100));
        if (i % 10 == 0)
            kept(200);
        if (i % 100 == 0)
            free(first(40000));
    }
    second(50000000);
}

// Two stacks that take turns, with the period of `number(0)` bytes as the sampling counts them.
APART void in_step(void)
{
    for (int i = 0; i < 200000; i++) {
        free(first(number(0) / 4 - 1));
        free(second(number(0) / 4 * 3 - 1));
    }
}

// Each byte of input is a request.
APART void serve(void)
{
    static void *held[100000];
    for (char request; read(STDIN_FILENO, &request, 1) == 1; CHECK(write(STDOUT_FILENO, ".", 1))) {
        for (int i = 0; i < 100000; i++) {
            if (request == '1')
                first(10);
            else if (request == '2')
                second(20);
            else if (request == '4')
                held[i] = third(40);
            else
                free(request == '5' ? held[i] : brief(30));
        }
    }
}

APART void leak(void)
{
    first(20000000);
    for (int i = 0; i < 150; i++) {
        kept(10000);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
}

APART void phases(void)
{
    void *early = first(1);
    sonde_resume();
    free(early);
    void *late = second(2);
    second(4);
    sonde_pause();
    free(late);
    third(8);
}

int main(int count, char **arguments)
{
    words = arguments + 2;
    void (*scenario)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, arguments[1]);
    scenario();
    return 0;
}
