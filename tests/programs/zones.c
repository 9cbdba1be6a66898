// Marks zones in known ways. The first argument chooses how.
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sonde/control.h>
#include <sonde/zones.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define COMPUTE(seconds)                                                                           \
    FOR_CPU_SECONDS (seconds)                                                                      \
    SPIN(20000)

static long number;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void mark_many(long count)
{
    for (long i = 0; i < count; i++) {
        SONDE_ZONE("step");
    }
}

static void on_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, argument);
    pthread_join(thread, NULL);
}

static OPAQUE void first_half(void)
{
    SONDE_ZONE(NULL);
    COMPUTE(0.1);
}

static OPAQUE void second_half(void)
{
    SONDE_ZONE(NULL);
    COMPUTE(0.1);
}

// Prints the clock just before and just after the zone begins, and likewise for its end.
static void timed(void)
{
    long times[4] = {now()};
    {
        SONDE_ZONE("both");
        times[1] = now();
        first_half();
        second_half();
        times[2] = now();
    }
    times[3] = now();
    printf("%ld %ld %ld %ld\n", times[0], times[1], times[2], times[3]);
}

static void *free_elsewhere(void *address)
{
    sonde_thread_name("a thread with quite a long name");
    SONDE_ZONE("elsewhere");
    sonde_freed("textures", (uintptr_t)address);
    return NULL;
}

static void details(void)
{
    SONDE_ZONE_AS(zone, "described", 0x123456);
    sonde_zone_text(zone, "one and more", 3);
    sonde_zone_text(zone, "two", SONDE_WHOLE_TEXT);
    sonde_zone_value(zone, 42);
    {
        SONDE_ZONE_AS(inner, "unnamed", 0);
        sonde_zone_name(inner, "renamed", SONDE_WHOLE_TEXT);
        sonde_zone_colour(inner, 0xff0000);
    }
    sonde_message("<b>hello", SONDE_WHOLE_TEXT, 0);
    sonde_plot_unit("load", SONDE_PERCENT);
    sonde_plot("load", 12.5);
    sonde_plot("cpu", -3);
    sonde_allocated("textures", 16, 1000);
    sonde_allocated("textures", 32, 24);
    on_thread(free_elsewhere, (void *)16);
    sonde_freed_all("textures");
    SONDE_WAIT("the door", usleep(1000));
    sonde_frame_begin("audio");
    sonde_frame_end("audio");
}

// Like a game: work of uneven lengths, three levels deep, in frames of 1,000 zones.
static void many(void)
{
    unsigned seed = 1;
    for (long frame = 0; frame < number / 1000; frame++) {
        sonde_frame_mark(NULL);
        SONDE_ZONE("tick");
        for (int i = 0; i < 111; i++) {
            SONDE_ZONE("entity");
            for (int j = 0; j < 8; j++) {
                static const struct sonde_site sites[] = {{"move"}, {"think"}, {"draw"}, {"hear"}};
                seed = seed * 1103515245 + 12345;
                sonde_zone zone = sonde_zone_begin(&sites[seed >> 30]);
                for (volatile unsigned spin = seed >> 20 & 63; spin; spin--)
                    continue;
                sonde_zone_end(zone);
            }
        }
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_minflt);
}

static void many_sites(void)
{
    static struct sonde_site sites[40000];
    static char names[40000][8];
    for (int i = 0; i < 40000; i++) {
        sprintf(names[i], "%d", i);
        sites[i].name = names[i];
    }
    for (int i = 0; i < 3 * 40000; i++)
        sonde_zone_end(sonde_zone_begin(&sites[i % 40000]));
}

static void *end_elsewhere(void *zone)
{
    sonde_zone_end(*(sonde_zone *)zone);
    return NULL;
}

static void unmatched(void)
{
    static const struct sonde_site twice = {"twice"}, moved = {"moved"};
    static jmp_buf back;
    {
        SONDE_ZONE("outer");
        sonde_zone zone = sonde_zone_begin(&twice);
        sonde_zone_end(zone);
        sonde_zone_end(zone);
        if (!setjmp(back)) {
            SONDE_ZONE("left");
            longjmp(back, 1);
        }
    }
    sonde_freed(NULL, 8);
    mark_many(10);
    sonde_zone zone = sonde_zone_begin(&moved);
    on_thread(end_elsewhere, &zone);
}

static void crash(void)
{
    SONDE_ZONE("outer");
    mark_many(1000);
    SONDE_ZONE("fatal");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise((int)number);
}

static void *mark_hundred(void *unused)
{
    mark_many(100);
    return NULL;
}

static void family(void)
{
    SONDE_ZONE("parent");
    closefrom(3);
    for (int i = 0; i < 300; i++)
        on_thread(mark_hundred, NULL);
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, mark_hundred, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    if (!fork()) {
        {
            SONDE_ZONE("child");
        }
        return;
    }
    wait(NULL);
}

static volatile long handled;

static void on_alarm(int signal)
{
    SONDE_ZONE("handler");
    handled++;
}

static void signals(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long count = 0;
    for (; handled < 500; count += 1000)
        mark_many(1000);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%ld\n", count + handled);
}

static OPAQUE void usual_work(void)
{
    SONDE_ZONE("usual");
    COMPUTE(0.003);
}

static OPAQUE void hitch(void)
{
    SONDE_ZONE("loading");
    sonde_message("it loads", SONDE_WHOLE_TEXT, 0);
    COMPUTE(0.3);
}

static void frames(void)
{
    for (long frame = 1; frame <= 40; frame++) {
        sonde_frame_mark(NULL);
        SONDE_ZONE("update");
        usual_work();
        mark_many(100);
        if (frame == number)
            hitch();
    }
    sonde_frame_mark(NULL);
}

static void phases(void)
{
    for (int i = 0; i < 3; i++) {
        mark_many(1000);
        sonde_frame_mark(NULL);
        sonde_resume();
        mark_many(10);
        sonde_frame_mark(NULL);
        sonde_frame_mark(NULL);
        sonde_pause();
    }
}

// Short frames with gaps, one of them slow, beside a main loop that has nothing to do with that.
static void *play_sound(void *unused)
{
    for (int frame = 1; frame <= 20; frame++) {
        sonde_frame_begin("audio");
        if (frame == 10)
            usleep(20000);
        sonde_frame_end("audio");
    }
    return NULL;
}

static void two_sets(void)
{
    sonde_frame_mark(NULL);
    on_thread(play_sound, NULL);
    {
        SONDE_ZONE("unrelated");
        on_thread(play_sound, NULL);
    }
    sonde_frame_mark(NULL);
}

// Marks zones on one CPU until its parent, the recorder, has left that and its raised priority.
// Then it waits for the recorder to be let back.
static void crowding(void)
{
    int cpu = sched_getcpu();
    cpu_set_t cpus = {0};
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    alarm(2);
    while (CPU_ISSET(cpu, &cpus) ||
           getpriority(PRIO_PROCESS, getppid()) < getpriority(PRIO_PROCESS, 0)) {
        mark_many(10000);
        usleep(1000);
        sched_getaffinity(getppid(), sizeof cpus, &cpus);
    }
    alarm(20);
    for (; !CPU_ISSET(cpu, &cpus); sched_getaffinity(getppid(), sizeof cpus, &cpus))
        usleep(1000);
}

// Each line of input is a number of zones to mark in a frame. The answer is whether it records.
static void obey(void)
{
    sonde_thread_name("named before the recording");
    SONDE_ZONE("from the start");
    char line[32] = "0";
    do {
        sonde_frame_mark(NULL);
        mark_many(strtol(line, NULL, 10));
        printf("%d\n", SONDE_IS_RECORDING);
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
}

// Writes at random into what it shares with the recorder.
static void scribble(void)
{
    mark_many(1);
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long start = 0, end = 0;
    for (char line[512], *rest; end - start < 1 << 20 && fgets(line, sizeof line, maps);) {
        if (strstr(line, "sonde-zones")) {
            start = strtoul(line, &rest, 16);
            end = strtoul(rest + 1, NULL, 16);
        }
    }
    (void)fclose(maps);
    unsigned seed = number;
    uint64_t *words = (uint64_t *)(end - (4 << 20)), *head = (uint64_t *)start;
    for (int round = 0; round < 40; round++, usleep(1000)) {
        for (int i = 0; i < 2000; i++)
            words[(*head + i) % (1 << 19)] =
                (uint64_t)rand_r(&seed) << 33 >> rand_r(&seed) % 64 | rand_r(&seed) % 24;
        *head += 2000;
    }
    *head += 1L << 40;
    _exit(0);
}

int main(int count, char **arguments)
{
#define MODE(name)                                                                                 \
    if (strcmp(arguments[1], #name) == 0)                                                          \
    name()
    number = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    MODE(timed);
    MODE(details);
    MODE(many);
    MODE(many_sites);
    MODE(unmatched);
    MODE(crash);
    MODE(family);
    MODE(signals);
    MODE(frames);
    MODE(phases);
    MODE(two_sets);
    MODE(crowding);
    MODE(obey);
    MODE(scribble);
}
