#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

void output_init(struct output *output, int fd)
{
    *output = (struct output){.fd = fd};
    struct winsize window;
    if (ioctl(fd, TIOCGWINSZ, &window) != 0)
        return;
    const char *no_colour = getenv("NO_COLOR");
    output->colour = !no_colour || !*no_colour;
    output->width = window.ws_col ? window.ws_col : 80;
}

// The new file keeps the permissions of the one that it will replace.
static int create_replacement(const char *path, const char *temporary_path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return file_create(temporary_path, 0666);
    if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return -1;
    }
    return access(path, W_OK) == 0 ? file_create(temporary_path, status.st_mode & 0777) : -1;
}

struct error *output_open(struct output *output, const char *path)
{
    if (!path || strcmp(path, "-") == 0) {
        output_init(output, STDOUT_FILENO);
        return NULL;
    }
    // A link stays a link: it is the file that it leads to that is replaced.
    AUTO_FREE char *linked = file_is_stream(path) ? NULL : realpath(path, NULL);
    const char *final_path = linked ? linked : path;
    AUTO_FREE char *temporary_path =
        file_is_stream(path) ? NULL : string_format("%s.%" PRIx64 ".part", final_path, clock_now());
    int fd = temporary_path ? create_replacement(path, temporary_path)
                            : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot write %s", path);
    output_init(output, fd);
    output->path = string_copy(final_path);
    output->temporary_path = TAKE(temporary_path);
    return NULL;
}

void output_deinit(struct output *output)
{
    if (output->path)
        close_at(&output->fd);
    if (output->temporary_path)
        unlink(output->temporary_path);
    free(TAKE(output->path));
    free(TAKE(output->temporary_path));
    buffer_deinit(&output->text);
}

void output_flush(struct output *output)
{
    if (output->fd < 0)
        return;
    if (!output->failure && !file_write_all(output->fd, buffer_bytes(&output->text)))
        output->failure = errno;
    output->text.count = 0;
}

struct error *output_finish(struct output *output)
{
    output_flush(output);
    if (!output->failure && output->temporary_path) {
        if (close(take_fd(&output->fd)) == 0 && rename(output->temporary_path, output->path) == 0)
            free(TAKE(output->temporary_path));
        else
            output->failure = errno;
    }
    if (!output->failure)
        return NULL;
    errno = output->failure;
    return error_from_errno("cannot write %s", output->path ? output->path : "the output");
}
