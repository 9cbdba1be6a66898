#include "collect/target.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/memory.h"

// What sonde was started with.
static struct {
    bool is_saved;
    sigset_t blocked;
    struct sigaction on_child_end;
    struct rlimit descriptors;
} inherited;

void target_prepare_collector(const sigset_t *blocked)
{
    if (inherited.is_saved)
        return;
    inherited.is_saved = true;
    sigprocmask(SIG_BLOCK, blocked, &inherited.blocked);
    // While SIGCHLD is ignored, the kernel discards exit statuses.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child_end);
    getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    rlim_t most = inherited.descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

// 0, or why the file cannot be run.
static int check_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return eaccess(path, X_OK) == 0 ? 0 : errno;
}

static int search_path(const char *name, char **found)
{
    const char *directories = getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin";
    int failure = ENOENT;
    do {
        int length = (int)strcspn(directories, ":");
        AUTO_FREE char *path = length ? string_format("%.*s/%s", length, directories, name)
                                      : string_format("./%s", name);
        if (check_program(path) == 0) {
            *found = TAKE(path);
            return 0;
        }
        if (check_program(path) == EACCES && access(path, F_OK) == 0)
            failure = EACCES;
        directories += length;
    } while (*directories++);
    return failure;
}

static struct error *cannot_run(struct target *target, int failure)
{
    target->exit_status = failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    errno = failure;
    return error_from_errno("cannot run %s", target->command[0]);
}

struct error *target_init(struct target *target, char **command)
{
    *target = (struct target){.command = command};
    const char *name = command[0];
    bool is_path = strchr(name, '/');
    if (is_path)
        target->path = string_copy(name);
    int failure = is_path ? check_program(name) : search_path(name, &target->path);
    if (!failure)
        return NULL;
    struct error *error = cannot_run(target, failure);
    if (failure == EACCES)
        return error_advise(error, "it needs the permission to execute (chmod +x)");
    if (!is_path && check_program(name) == 0)
        return error_advise(error, "it is not in PATH; for the one here, write ./%s", name);
    return is_path ? error : error_advise(error, "it is not in PATH");
}

static void wait_for_end(struct target *target)
{
    TEMP_FAILURE_RETRY(waitpid(target->pid, NULL, 0));
}

void target_deinit(struct target *target)
{
    if (target->is_held) {
        close(target->channel);
        wait_for_end(target);
    }
    target->is_held = false;
    free(TAKE(target->path));
}

static _Noreturn void become_target(const struct target *target, char *const *environment,
                                    int channel)
{
    char go;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(EXIT_CANNOT_RUN);
    if (inherited.is_saved) {
        setrlimit(RLIMIT_NOFILE, &inherited.descriptors);
        sigaction(SIGCHLD, &inherited.on_child_end, NULL);
        sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
    }
    execve(target->launcher ?: target->path, target->command, environment ? environment : environ);
    int failure = errno;
    send(channel, &failure, sizeof failure, MSG_NOSIGNAL);
    _exit(EXIT_CANNOT_RUN);
}

struct error *target_hold(struct target *target, char *const *environment)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno("cannot start %s", target->command[0]);
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    target->pid = fork();
    if (target->pid < 0)
        return error_from_errno("cannot start %s", target->command[0]);
    if (target->pid == 0) {
        close(ours);
        become_target(target, environment, theirs);
    }
    target->channel = take_fd(&ours);
    target->is_held = true;
    return NULL;
}

struct error *target_release(struct target *target)
{
    AUTO_CLOSE int channel = target->channel;
    target->is_held = false;
    int failure;
    send(channel, "", 1, MSG_NOSIGNAL);
    // A successful exec closes the channel.
    if (TEMP_FAILURE_RETRY(read(channel, &failure, sizeof failure)) != sizeof failure) {
        target->has_run = target->is_running = true;
        return NULL;
    }
    wait_for_end(target);
    struct error *error = cannot_run(target, failure);
    if (failure == ENOENT)
        return error_advise(error, "the file exists, but the interpreter or loader that it names "
                                   "does not (a #! line must not end in CRLF)");
    if (failure == ENOEXEC)
        return error_advise(error, "it is neither a program for this machine nor a script that "
                                   "starts with #!");
    return error;
}

bool target_reap(struct target *target)
{
    int status;
    if (target->is_running && wait4(target->pid, &status, WNOHANG, &target->usage) > 0 &&
        !WIFSTOPPED(status)) {
        target->is_running = false;
        target->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        target->exit_status = target->signal ? 128 + target->signal : WEXITSTATUS(status);
    }
    return !target->is_running;
}
