#include "collect/system/kernel_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#define SPARE_DESCRIPTORS 128
// The kernel hands over as many whole lines as fit in a page, so less than this is the last of
// them.
#define SHORT_READ (2 * KIB)

void kernel_files_init(struct kernel_files *files, const char *root)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    *files = (struct kernel_files){
        .root = root ? root : "",
        .highest_kept_fd = (int)MIN(limit.rlim_cur, INT32_MAX) - SPARE_DESCRIPTORS,
        .tick = SECOND / sysconf(_SC_CLK_TCK),
        .page_size = sysconf(_SC_PAGESIZE),
    };
}

void kernel_files_deinit(struct kernel_files *files)
{
    buffer_deinit(&files->text);
    buffer_deinit(&files->path);
}

void kernel_file_deinit(struct kernel_file *file)
{
    if (file->state == KERNEL_FILE_OPEN)
        close(file->fd);
    file->state = KERNEL_FILE_CLOSED;
}

static void open_file(struct kernel_file *file, const char *path)
{
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd >= 0)
        file->state = KERNEL_FILE_OPEN;
    else if (errno == ENOENT || errno == EACCES)
        file->state = KERNEL_FILE_ABSENT;
}

static const char *read_from_start(int fd, struct buffer *text)
{
    text->count = 0;
    for (size_t last = SHORT_READ; last >= SHORT_READ; text->count += last) {
        vector_reserve(text, 4 * SHORT_READ);
        ssize_t size =
            pread(fd, text->items + text->count, text->capacity - text->count, (off_t)text->count);
        if (size < 0)
            return "";
        last = size;
    }
    return buffer_string(text);
}

const char *kernel_file_read(struct kernel_files *files, struct kernel_file *file, const char *path,
                             ...)
{
    if (file->state == KERNEL_FILE_CLOSED) {
        va_list arguments;
        va_start(arguments, path);
        files->path.count = 0;
        buffer_add_string(&files->path, files->root);
        buffer_vformat(&files->path, path, arguments);
        va_end(arguments);
        open_file(file, buffer_string(&files->path));
    }
    if (file->state != KERNEL_FILE_OPEN)
        return "";
    const char *text = read_from_start(file->fd, &files->text);
    if (file->fd > files->highest_kept_fd)
        kernel_file_deinit(file);
    return text;
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

uint64_t scan_figure(const char **at)
{
    const char *start = skip_blanks(*at), *end = start;
    uint64_t figure = 0;
    bool overflows = false;
    for (; *end >= '0' && *end <= '9'; end++) {
        overflows |= __builtin_mul_overflow(figure, 10, &figure);
        overflows |= __builtin_add_overflow(figure, *end - '0', &figure);
    }
    bool is_number = end > start && !overflows;
    for (; (unsigned char)*end > ' '; end++)
        is_number = false;
    *at = end;
    return is_number ? figure : FIGURE_UNKNOWN;
}

double scan_real(const char **at)
{
    *at = skip_blanks(*at);
    return **at >= '0' && **at <= '9' ? strtod(*at, (char **)at) : NAN;
}

bool scan_word(const char **at, const char *ends, char *word, size_t size)
{
    const char *start = skip_blanks(*at), *end = start;
    while (*end && *end != ' ' && *end != '\n' && !strchr(ends, *end))
        end++;
    *at = end;
    size_t length = end - start;
    if (!length || length >= size)
        return false;
    memcpy(word, start, length);
    word[length] = '\0';
    return true;
}

const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return *at ? at + 1 : at;
}

const char *after_label(const char *text, const char *label)
{
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (at == text || at[-1] == '\n')
            return at + strlen(label);
    return "";
}
