// System calls that bypass the C library. They leave errno alone, are no points of cancellation,
// and are not seen by sanitizers or other preloaded libraries.
#pragma once

#include <errno.h>
#include <sys/syscall.h>

#define MAX_ERRNO 4095

// system_call(SYS_close, fd) gives the result, or minus the errno.
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    system_call_with(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long system_call_with(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

// For one who stands in for the C library: turns a failure into errno and -1.
static inline long system_call_result(long result)
{
    if (result >= 0 || result < -MAX_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

// Unlike a sanitizer's memcpy(), it may read the guard zones between a frame's variables.
static inline void copy_unchecked(void *to, const void *from, unsigned long size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}
