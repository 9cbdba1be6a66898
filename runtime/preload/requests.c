// Listens to the system calls by which a program renames a thread or enters a sandbox.
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "interpose.h"
#include "preload/runtime.h"
#include "preload/sandbox.h"
#include "system_call.h"

#define READ_ARGUMENTS(last, values)                                                               \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, last);                                                                 \
        for (size_t i = 0; i < ARRAY_LENGTH(values); i++)                                          \
            (values)[i] = va_arg(arguments, long);                                                 \
        va_end(arguments);                                                                         \
    } while (0)

DEFINE_REAL(prctl)

EXPORTED int prctl(int option, ...)
{
    long values[4];
    READ_ARGUMENTS(option, values);
    if (option == PR_SET_SECCOMP)
        sandbox_prepare((int)values[0] == SECCOMP_MODE_STRICT, (const void *)values[1]);
    int result = real_prctl()(option, values[0], values[1], values[2], values[3]);
    if (option == PR_SET_NAME && result == 0 && runtime.after_rename)
        runtime.after_rename((const char *)values[0]);
    return result;
}

// libseccomp's way in. Allocators call this too, before dlsym() could find the real one.
EXPORTED long syscall(long number, ...)
{
    long values[6];
    READ_ARGUMENTS(number, values);
    bool is_seccomp = number == SYS_seccomp;
    // Strict mode with flags is how libseccomp finds out whether the call exists.
    if (is_seccomp && (int)values[0] == SECCOMP_SET_MODE_STRICT && !(int)values[1])
        sandbox_prepare(true, NULL);
    if (is_seccomp && (int)values[0] == SECCOMP_SET_MODE_FILTER)
        sandbox_prepare(false, (const void *)values[2]);
    return system_call_result(
        system_call(number, values[0], values[1], values[2], values[3], values[4], values[5]));
}
