// manners CASE: works in work() while doing something that a profiler inside or beside it could
// disturb. It exits 0 only if it was not disturbed.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "spin.h"

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s (%m)\n", #condition), exit(1)))

static char **arguments;
static volatile sig_atomic_t handled;

OPAQUE void work(double seconds)
{
    FOR_CPU_SECONDS (seconds)
        SPIN(50000);
}

static void count_signal(int number)
{
    handled++;
}

static void join_new_thread(void *(*body)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    void *result = NULL;
    REQUIRE(pthread_create(&thread, attributes, body, &thread) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == &thread);
}

static void await_success(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

// None of these is restarted after a handler, even with SA_RESTART.
static void waits(void)
{
    int epoll = epoll_create1(0);
    sigset_t all;
    sigfillset(&all);
    struct timespec moment = {0, 1000};
    struct epoll_event event;
    for (int i = 0; i < 5000; i++) {
        SPIN(10000);
        REQUIRE(nanosleep(&moment, NULL) == 0);
        REQUIRE(ppoll(NULL, 0, &moment, NULL) == 0);
        REQUIRE(epoll_wait(epoll, &event, 1, i % 32 == 0) == 0);
        REQUIRE(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN);
    }
}

static void naps(void)
{
    for (int i = 0; i < 400; i++) {
        work(0.0003);
        REQUIRE(usleep(1000) == 0);
    }
}

static void blocks_all(void)
{
    sigset_t all, none, mask;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &all, NULL);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    work(0.3);
    struct signalfd_siginfo info;
    REQUIRE(read(fd, &info, sizeof info) < 0 && errno == EAGAIN);
    REQUIRE(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0);
    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        REQUIRE(sigismember(&mask, number));
    REQUIRE(sigismember(&mask, SIGPROF));
}

static void blocks_nothing(void)
{
    sigset_t mask;
    REQUIRE(sigprocmask(SIG_SETMASK, NULL, &mask) == 0 && sigisemptyset(&mask));
}

static void resets_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;
        if (sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old) == 0)
            REQUIRE(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    work(0.3);
}

static void profiles_itself(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    work(0.33);
    REQUIRE(handled >= 1 && handled <= 20);
}

static void keeps_errno(void)
{
    FOR_CPU_SECONDS (0.3) {
        errno = EDOM;
        work(0.001);
        REQUIRE(errno == EDOM);
    }
}

static void *works(void *result)
{
    work(0.15);
    return result;
}

static void *pauses(void *unused)
{
    for (;;)
        pause();
}

// The C library does both with signals of its own.
static void sets_uid_and_cancels(void)
{
    pthread_t sleeper;
    REQUIRE(pthread_create(&sleeper, NULL, pauses, NULL) == 0);
    join_new_thread(works, NULL);
    for (int i = 0; i < 50; i++) {
        REQUIRE(setuid(getuid()) == 0);
        work(0.003);
    }
    REQUIRE(pthread_cancel(sleeper) == 0 && pthread_join(sleeper, NULL) == 0);
}

static int works_in_c11(void *unused)
{
    work(0.3);
    return -7;
}

static void c11_thread(void)
{
    thrd_t thread;
    int result;
    REQUIRE(thrd_create(&thread, works_in_c11, NULL) == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == -7);
}

// It leaves less room than a signal frame needs.
static void *fills_stack(void *result)
{
    pthread_attr_t own;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &own);
    pthread_attr_getstack(&own, &lowest, &size);
    pthread_attr_destroy(&own);
    work(0.001);
    volatile char *filler = __builtin_alloca((char *)&own - (char *)lowest - 700);
    *filler = 0;
    work(0.3);
    return result;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16 << 10);
    join_new_thread(fills_stack, &attributes);
}

static char own_stack[64 << 10];

static void work_in_handler(int number)
{
    char here;
    handled = &here >= own_stack && &here < own_stack + sizeof own_stack;
    work(0.15);
    STAY();
}

static void signal_stacks(void)
{
    stack_t seen, tiny = {own_stack, 0, 2048}, whole = {own_stack, 0, sizeof own_stack};
    REQUIRE(sigaltstack(&tiny, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    work(0.15);
    REQUIRE(sigaltstack(&whole, &seen) == 0 && seen.ss_sp == own_stack && seen.ss_size == 2048);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    REQUIRE(handled);
}

OPAQUE void huge_frame(void)
{
    volatile char buffer[2 << 20];
    buffer[0] = 0;
    work(0.2);
    REQUIRE(!buffer[0]);
}

static void very_deep(void)
{
    for (int i = 0; i < 2; i++) {
        huge_frame();
        work(0.05);
    }
}

static void crashes(void)
{
    work(0.3);
    raise(SIGKILL);
}

// Three children and the program itself each come to run CASE "child".
static void starts_children(void)
{
    char *words[] = {arguments[0], "child", NULL}, *nothing[] = {NULL};
    pid_t child = fork();
    if (!child) {
        work(0.1);
        _exit(0);
    }
    await_success(child);
    child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child) {
        execle(words[0], words[0], words[1], NULL, nothing);
        _exit(1);
    }
    await_success(child);
    REQUIRE(posix_spawn(&child, words[0], NULL, NULL, words, nothing) == 0);
    await_success(child);
    closefrom(0);
    clearenv();
    execv(words[0], words);
    exit(1);
}

OPAQUE void child(void)
{
    work(0.1);
    STAY();
}

// An exec puts the signal's fatal default back, so none may be left pending.
static void execs_often(void)
{
    long left = arguments[2] ? strtol(arguments[2], NULL, 10) : 150;
    char next[24];
    snprintf(next, sizeof next, "%ld", left - 1);
    work(0.001);
    REQUIRE(!left || execl(arguments[0], arguments[0], arguments[1], next, NULL) == 0);
}

// The further words are libraries, which come to lie at one address.
static void loads_libraries(void)
{
    for (int round = 0; round < 10; round++) {
        for (char **path = arguments + 2; *path; path++) {
            void *library = dlopen(*path, RTLD_NOW);
            REQUIRE(library);
            ((void (*)(void (*)(double), double))dlsym(library, "enter"))(
                work, path == arguments + 2 ? 0.03 : 0.01);
            dlclose(library);
        }
    }
}

// Queued signals, each of which must arrive once.
static void takes_signals(void)
{
    signal(SIGRTMIN, count_signal);
    pid_t parent = getpid(), sender = fork();
    for (int i = 0; !sender && i < 2000; i++)
        REQUIRE(sigqueue(parent, SIGRTMIN, (union sigval){0}) == 0 && usleep(100) == 0);
    if (!sender)
        _exit(0);
    while (waitpid(sender, NULL, WNOHANG) == 0)
        work(0.001);
    REQUIRE(handled == 2000);
}

static char bulk[16 << 20];

// A pending signal would cut each of these short.
static void reads_much(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    FOR_CPU_SECONDS (0.2)
        REQUIRE(read(zero, bulk, sizeof bulk) == sizeof bulk);
}

// It writes the rest after a short count, as a program must. Every byte has to arrive once.
static void writes_much(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    const size_t total = 16 * sizeof bulk;
    size_t moved = 0;
    pid_t reader = fork();
    close(ends[!reader]);
    for (ssize_t size; !reader && (size = read(ends[0], bulk, sizeof bulk)) > 0;)
        moved += size;
    if (!reader)
        _exit(moved != total);
    int short_counts = 0;
    for (ssize_t size; moved < total; moved += size) {
        size_t wanted = sizeof bulk - moved % sizeof bulk;
        REQUIRE((size = write(ends[1], bulk, wanted)) > 0);
        short_counts += (size_t)size < wanted;
    }
    close(ends[1]);
    await_success(reader);
    printf("%d\n", short_counts);
}

// Says "ready", and works until its standard input ends.
static void serves(void)
{
    puts("ready");
    fflush(stdout);
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 0)
        work(0.002);
}

#define CASE(name) {#name, name},

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    // clang-format off
    CASE(waits) CASE(blocks_all) CASE(resets_handlers) CASE(profiles_itself) CASE(keeps_errno)
    CASE(sets_uid_and_cancels) CASE(c11_thread) CASE(small_stack) CASE(signal_stacks)
    CASE(very_deep) CASE(crashes) CASE(starts_children) CASE(child) CASE(execs_often)
    CASE(loads_libraries) CASE(takes_signals) CASE(serves) CASE(naps) CASE(reads_much)
    CASE(writes_much) CASE(blocks_nothing)
    // clang-format on
};

int main(int count, char **words)
{
    arguments = words;
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, words[1]) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
