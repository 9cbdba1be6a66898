// For programs whose profile is known by construction.
#pragma once

#include <time.h>

// Neither inlined, cloned nor merged with a twin.
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

// After a call, this keeps it from becoming a jump.
#define STAY() __asm__ volatile("" ::: "memory")

// The same instructions at every level of optimisation, at the same alignment.
#define SPIN(count)                                                                                \
    do {                                                                                           \
        unsigned long left_ = (count), value_ = 3;                                                 \
        __asm__ volatile(".p2align 5\n1: imul %1, %1\ndec %0\njnz 1b"                              \
                         : "+r"(left_), "+r"(value_));                                             \
    } while (0)

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Repeats the statement until this thread has used that much more CPU time.
#define FOR_CPU_SECONDS(seconds)                                                                   \
    for (double end_ = cpu_seconds() + (seconds); cpu_seconds() < end_;)
