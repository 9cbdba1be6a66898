#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"

static void replace_lost_page(int number, siginfo_t *signal_info, void *context)
{
    uintptr_t page_size = getpagesize();
    void *page = (void *)((uintptr_t)signal_info->si_addr & -page_size);
    if (signal_info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static bool map_file(int fd, size_t size, struct file_contents *contents)
{
    // Writable but private, since libelf converts an image in place.
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    if (data == MAP_FAILED)
        return false;
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    *contents = (struct file_contents){{data, size}, .mapped = true};
    return true;
}

struct error *file_load_fd(int fd, const char *path, struct file_contents *contents)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0 &&
        map_file(fd, status.st_size, contents))
        return NULL;
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    if (!file_read_all(fd, &buffer))
        return error_from_errno("cannot read %s", path);
    *contents = (struct file_contents){{TAKE(buffer.items), buffer.count}, .mapped = false};
    return NULL;
}

struct error *file_load(const char *path, struct file_contents *contents)
{
    if (strcmp(path, "-") == 0)
        return file_load_fd(STDIN_FILENO, "standard input", contents);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot open %s", path);
    return file_load_fd(fd, path, contents);
}

void file_contents_deinit(struct file_contents *contents)
{
    if (contents->mapped)
        munmap((void *)contents->bytes.data, contents->bytes.size);
    else
        free((void *)contents->bytes.data);
    *contents = (struct file_contents){0};
}

bool file_read_all(int fd, struct buffer *into)
{
    for (into->count = 0;;) {
        vector_reserve(into, 4 * KIB);
        ssize_t size =
            TEMP_FAILURE_RETRY(read(fd, into->items + into->count, into->capacity - into->count));
        if (size <= 0)
            return size == 0;
        into->count += size;
    }
}

bool file_write_all(int fd, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.size - done));
        if (size < 0)
            return false;
        done += size;
    }
    return true;
}

char *file_read_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (fd < 0 || !file_read_all(fd, &text))
        return NULL;
    if (text.count && *vector_last(&text) == '\n')
        text.count--;
    buffer_string(&text);
    return (char *)TAKE(text.items);
}

int64_t file_read_number(const char *path, int64_t otherwise)
{
    AUTO_FREE char *text = file_read_text("%s", path);
    char *end = text;
    int64_t number = text ? strtoll(text, &end, 10) : 0;
    return end == text ? otherwise : number;
}

int file_create(const char *path, mode_t mode)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
    if (fd >= 0 && user && group && geteuid() == 0 &&
        fchown(fd, strtoul(user, NULL, 10), strtoul(group, NULL, 10)) != 0)
        say("%s stays root's: %s", path, strerror(errno));
    return fd;
}

char *file_name_of_descriptor(int fd)
{
    return string_format("/proc/self/fd/%d", fd);
}

// "profile.sonde" becomes "profile-2031-05-17-142359.sonde", with a number if that is taken.
static char *dated_name(const char *path, time_t time, unsigned attempt)
{
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%d-%H%M%S", localtime_r(&time, &(struct tm){0}));
    const char *name = path_base_name(path), *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : "";
    int stem = (int)(strlen(path) - strlen(extension));
    return attempt == 1 ? string_format("%.*s-%s%s", stem, path, date, extension)
                        : string_format("%.*s-%s-%u%s", stem, path, date, attempt, extension);
}

struct error *file_move_aside(const char *path, char **moved_to)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return error_create("cannot write %s: it is a directory", path);
    for (unsigned attempt = 1;; attempt++) {
        AUTO_FREE char *dated = dated_name(path, status.st_mtime, attempt);
        // Claiming the name first means that the rename can replace nothing but the claim.
        AUTO_CLOSE int claim = open(dated, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (claim < 0 && errno == EEXIST)
            continue;
        if (claim >= 0 && rename(path, dated) == 0) {
            *moved_to = TAKE(dated);
            return NULL;
        }
        struct error *error = error_from_errno("cannot move the earlier %s aside", path);
        if (claim >= 0)
            unlink(dated);
        if (error->code != ENOENT)
            return error;
        error_destroy(error); // another sonde has just moved it
        return NULL;
    }
}

bool file_is_stream(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return false;
    return !S_ISREG(status.st_mode) || text_starts_with(path, "/dev/std") ||
           text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/");
}
