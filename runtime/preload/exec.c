// Every way to start a program, so that one with an environment of its own is followed too. The
// C library's variants do not call one another through their public names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "interpose.h"
#include "preload/environment.h"
#include "preload/segment.h"

DEFINE_REAL(execve)
DEFINE_REAL(execvpe)
DEFINE_REAL(fexecve)
DEFINE_REAL(posix_spawn)
DEFINE_REAL(posix_spawnp)
DEFINE_REAL(system)
DEFINE_REAL(popen)

static void count_programs(int change)
{
    struct shared_segment *shared = segment();
    if (shared)
        shared->programs_started += change;
}

// An exec that works does not come back, so it is counted first.
#define COUNTED(start)                                                                             \
    ({                                                                                             \
        count_programs(1);                                                                         \
        int failure_ = (start);                                                                    \
        count_programs(failure_ ? -1 : 0);                                                         \
        failure_;                                                                                  \
    })

EXPORTED int execve(const char *path, char *const words[], char *const environment[])
{
    return COUNTED(real_execve()(path, words, ENVIRONMENT_COMPLETED(environment)));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[])
{
    return COUNTED(real_execvpe()(name, words, ENVIRONMENT_COMPLETED(environment)));
}

EXPORTED int fexecve(int fd, char *const words[], char *const environment[])
{
    return COUNTED(real_fexecve()(fd, words, ENVIRONMENT_COMPLETED(environment)));
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const words[],
                         char *const environment[])
{
    return COUNTED(real_posix_spawn()(pid, path, actions, attributes, words,
                                      ENVIRONMENT_COMPLETED(environment)));
}

EXPORTED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const words[],
                          char *const environment[])
{
    return COUNTED(real_posix_spawnp()(pid, name, actions, attributes, words,
                                       ENVIRONMENT_COMPLETED(environment)));
}

// These two start a shell with the environment as it is.
EXPORTED int system(const char *command)
{
    count_programs(1);
    return real_system()(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    count_programs(1);
    return real_popen()(command, mode);
}

EXPORTED int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const words[])
{
    return execvpe(name, words, environ);
}

static size_t count_words(const char *first, va_list rest)
{
    va_list copy;
    va_copy(copy, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(copy, const char *))
        count++;
    va_end(copy);
    return count;
}

static int exec_listed(__typeof__(execve) *exec, const char *program, const char *first,
                       va_list rest, bool lists_environment)
{
    size_t count = count_words(first, rest);
    char **words = alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return exec(program, words, lists_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LISTED(name, exec, lists_environment)                                               \
    EXPORTED int name(const char *program, const char *first, ...)                                 \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_listed(exec, program, first, rest, lists_environment);                   \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LISTED(execl, execve, false)
DEFINE_LISTED(execle, execve, true)
DEFINE_LISTED(execlp, execvpe, false)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
