#include "collect/replay.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"

struct error *replay_init(struct replay *replay)
{
    struct stat status;
    *replay = (struct replay){.start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    if (fstat(STDIN_FILENO, &status) != 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return NULL;
    const char *folder = getenv("TMPDIR") ?: P_tmpdir;
    AUTO_FREE char *path = string_format("%s/sonde-input-XXXXXX", folder);
    replay->kept = mkostemp(path, O_CLOEXEC);
    if (replay->kept < 0)
        return error_from_errno("cannot keep the program's input in %s", folder);
    unlink(path);
    replay->source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    replay->is_stream = true;
    return NULL;
}

// False if it could not keep all that it passed on.
static bool stop_relay(struct replay *replay)
{
    int status = 0;
    if (replay->relay > 0) {
        kill(replay->relay, SIGKILL);
        waitpid(replay->relay, &status, 0);
    }
    replay->relay = 0;
    return !WIFEXITED(status) || !WEXITSTATUS(status);
}

void replay_deinit(struct replay *replay)
{
    stop_relay(replay);
    if (replay->is_stream) {
        close(replay->source);
        close(replay->kept);
    }
}

static _Noreturn void relay(const struct replay *replay, int to)
{
    static uint8_t piece[64 * KIB];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    lseek(replay->kept, 0, SEEK_SET);
    for (;;) {
        ssize_t size = read(replay->kept, piece, sizeof piece);
        if (!size) {
            poll(&(struct pollfd){replay->source, POLLIN}, 1, -1);
            size = read(replay->source, piece, sizeof piece);
            if (size > 0 && !file_write_all(replay->kept, (struct bytes){piece, size}))
                _exit(1);
        }
        if (size <= 0 || !file_write_all(to, (struct bytes){piece, size}))
            _exit(size < 0);
    }
}

struct error *replay_rewind(struct replay *replay)
{
    if (replay->start >= 0)
        lseek(STDIN_FILENO, replay->start, SEEK_SET);
    if (!replay->is_stream)
        return NULL;
    if (!stop_relay(replay))
        return error_create(
            "cannot keep the program's input; make room in TMPDIR, or give it a file");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot pass on the program's input");
    AUTO_CLOSE int from = ends[0], to = ends[1];
    replay->relay = fork();
    if (replay->relay == 0)
        relay(replay, to);
    if (replay->relay < 0 || dup2(from, STDIN_FILENO) < 0)
        return error_from_errno("cannot pass on the program's input");
    return NULL;
}
