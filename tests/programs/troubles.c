// troubles NAME: has the one problem that the finding of that name describes, in the function of
// that name.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define MIB (1 << 20)
#define THREADS 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(4096) char block[MIB];

static void check(int is_well)
{
    if (!is_well)
        abort();
}

static void in_threads(void *(*work)(void *), int count)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

// As the threads of a pool do, which are no problem.
static void *stand_by(void *unused)
{
    static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&own);
    for (;;)
        pthread_cond_wait(&never, &own);
    return unused;
}

static void *tick(void *unused)
{
    for (;;)
        sleep(60);
    return unused;
}

static void start_idle_threads(void)
{
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, i ? stand_by : tick, NULL);
}

OPAQUE static void cpu_bound(void)
{
    FOR_CPU_SECONDS (0.3)
        SPIN(200000);
}

OPAQUE static void kernel_heavy(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    FOR_CPU_SECONDS (0.3)
        for (int i = 0; i < 20; i++)
            check(read(zeros, block, sizeof block) > 0);
}

// The loopback device delivers in a soft interrupt.
OPAQUE static void interrupt_heavy(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    check(!bind(fd, name, size) && !getsockname(fd, name, &size) && !connect(fd, name, size));
    FOR_CPU_SECONDS (0.5)
        for (int i = 0; i < 100; i++)
            check(write(fd, block, 1) == 1 && (read(fd, block, 1) == 1 || errno == EAGAIN));
}

OPAQUE static void allocation_heavy(void)
{
    static void *held[1024];
    FOR_CPU_SECONDS (0.3)
        for (unsigned i = 0; i < 10000; i++) {
            free(held[i * 37 % 1024]);
            held[i * 37 % 1024] = malloc(1100 + i % 900);
        }
}

OPAQUE static void single_threaded(void)
{
    start_idle_threads();
    FOR_CPU_SECONDS (1.2)
        SPIN(200000);
}

// Its processes are all bound to one CPU.
OPAQUE static void cpu_starved(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    check(!sched_setaffinity(0, sizeof one, &one));
    for (int i = 0; i < THREADS; i++)
        if (!fork()) {
            cpu_bound();
            _exit(0);
        }
    while (wait(NULL) > 0)
        continue;
}

OPAQUE static void *lock_contention(void *unused)
{
    for (int i = 0; i < 10; i++) {
        pthread_mutex_lock(&lock);
        FOR_CPU_SECONDS (0.01)
            SPIN(200000);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void contend(void)
{
    in_threads(lock_contention, THREADS);
}

OPAQUE static void io_bound(void)
{
    int fd = open("troubles.data", O_WRONLY | O_CREAT, 0600);
    for (time_t end = time(NULL) + 4; time(NULL) < end && cpu_seconds() < 0.15;)
        check(pwrite(fd, block, 4096, 0) > 0 && !fsync(fd));
}

// A child that is slow to answer.
OPAQUE static void piped(void)
{
    int ends[2];
    check(!pipe(ends));
    if (!fork()) {
        usleep(400000);
        _exit(0);
    }
    close(ends[1]);
    FOR_CPU_SECONDS (0.02)
        SPIN(200000);
    check(read(ends[0], block, 1) == 0);
}

OPAQUE static void sleeping(void)
{
    start_idle_threads();
    FOR_CPU_SECONDS (0.02)
        SPIN(200000);
    for (int i = 0; i < 5; i++)
        usleep(100000);
}

OPAQUE static void memory_growth(void)
{
    static char *volatile kept;
    for (int i = 0; i < 60; i++) {
        kept = memset(malloc(MIB), 1, MIB);
        usleep(40000);
    }
}

// It takes as much memory, but at its start.
OPAQUE static void steady_memory(void)
{
    static char *volatile kept;
    kept = memset(malloc((size_t)60 * MIB), 1, (size_t)60 * MIB);
    usleep(2400000);
}

// It allocates, locks and calls the kernel, all in moderation.
OPAQUE static void *work_well(void *unused)
{
    FOR_CPU_SECONDS (0.6) {
        void *volatile memory = malloc(100);
        SPIN(200000);
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        free(memory);
    }
    return unused;
}

static void healthy(void)
{
    start_idle_threads();
    in_threads(work_well, 2);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } troubles[] = {
        {"cpu-bound", cpu_bound},
        {"kernel-heavy", kernel_heavy},
        {"interrupt-heavy", interrupt_heavy},
        {"allocation-heavy", allocation_heavy},
        {"single-threaded", single_threaded},
        {"cpu-starved", cpu_starved},
        {"lock-contention", contend},
        {"io-bound", io_bound},
        {"piped", piped},
        {"sleeping", sleeping},
        {"memory-growth", memory_growth},
        {"steady-memory", steady_memory},
        {"healthy", healthy},
    };
    alarm(100);
    for (size_t i = 0; count == 2 && i < sizeof troubles / sizeof *troubles; i++) {
        if (strcmp(words[1], troubles[i].name) == 0) {
            troubles[i].run();
            return 0;
        }
    }
    return 2;
}
