#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#define HEAD_SIZE MIB
// Small enough to be parsed while it is still in the CPU's cache.
#define PIECE_SIZE (128 * KIB)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

// Adds a piece to the buffer, and nothing at the end of the file.
static struct error *read_piece(struct input *input, struct buffer *into)
{
    vector_reserve(into, PIECE_SIZE);
    ssize_t size = TEMP_FAILURE_RETRY(read(input->fd, into->items + into->count, PIECE_SIZE));
    if (size < 0)
        return error_from_errno("cannot read %s", input->name);
    into->count += size;
    return NULL;
}

static struct error *feed_gzip(struct input *input)
{
    input->packed.count = 0;
    TRY(read_piece(input, &input->packed));
    input->gzip->next_in = input->packed.items;
    input->gzip->avail_in = input->packed.count;
    return NULL;
}

static struct error *refuse_to_unpack(struct error *reason)
{
    return error_advise(reason, "if you trust it, unpack it with gunzip first");
}

static struct error *inflate_once(struct input *input)
{
    z_stream *gzip = input->gzip;
    vector_reserve(&input->window, PIECE_SIZE);
    gzip->next_out = input->window.items + input->window.count;
    gzip->avail_out = PIECE_SIZE;
    size_t offered = gzip->avail_in;
    int status = inflate(gzip, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR)
        return error_create("cannot unpack %s: it is cut short", input->name);
    if (status != Z_OK && status != Z_STREAM_END)
        return error_create("cannot unpack %s: %s", input->name, gzip->msg ?: zError(status));
    input->window.count += PIECE_SIZE - gzip->avail_out;
    input->unpacked_size += PIECE_SIZE - gzip->avail_out;
    input->packed_size += offered - gzip->avail_in;
    input->inside_member = status != Z_STREAM_END;
    if (!input->inside_member)
        inflateReset(gzip); // gzip files may be joined with cat
    if (input->unpacked_size > MAX(INPUT_FREELY_UNPACKED, input->packed_size * INPUT_MAX_RATIO))
        return refuse_to_unpack(
            error_create("%s unpacks to more than the limit of %d times its size", input->name,
                         INPUT_MAX_RATIO));
    return NULL;
}

static struct error *unpack_piece(struct input *input)
{
    for (size_t before = input->window.count; input->window.count == before;) {
        if (!input->gzip->avail_in)
            TRY(feed_gzip(input));
        if (!input->gzip->avail_in && !input->inside_member)
            break;
        TRY(inflate_once(input));
    }
    return NULL;
}

struct error *input_advance(struct input *input, size_t used)
{
    struct buffer *window = &input->window;
    window->count -= used;
    if (used)
        memmove(window->items, window->items + used, window->count);
    size_t kept = window->count;
    TRY(input->gzip ? unpack_piece(input) : read_piece(input, window));
    input->ended = window->count == kept;
    return NULL;
}

static struct error *read_at_least(struct input *input, size_t size)
{
    while (!input->ended && input->window.count < size)
        TRY(input_advance(input, 0));
    return NULL;
}

static struct error *start_gzip(struct input *input)
{
    input->packed = input->window;
    input->window = (struct buffer){0};
    input->gzip = NEW(z_stream);
    *input->gzip = (z_stream){.next_in = input->packed.items, .avail_in = input->packed.count};
    int status = inflateInit2(input->gzip, GZIP_WINDOW_BITS);
    return status == Z_OK ? NULL
                          : error_create("cannot unpack %s: %s", input->name, zError(status));
}

struct error *input_open(struct input *input, const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    *input = (struct input){
        .name = is_standard ? "standard input" : path,
        .fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path, O_RDONLY | O_CLOEXEC),
    };
    if (input->fd < 0)
        return error_from_errno("cannot open %s", input->name);
    fcntl(input->fd, F_SETPIPE_SZ, (int)MIB); // a pipe's writer then waits less often
    TRY(read_at_least(input, 2));
    if (input->window.count >= 2 && memcmp(input->window.items, "\x1f\x8b", 2) == 0)
        TRY(start_gzip(input));
    return read_at_least(input, HEAD_SIZE);
}

void input_deinit(struct input *input)
{
    if (input->name)
        close_at(&input->fd);
    if (input->gzip)
        inflateEnd(input->gzip);
    free(TAKE(input->gzip));
    buffer_deinit(&input->window);
    buffer_deinit(&input->packed);
}

// True for a regular file that is better mapped than read, which is then back at its start.
static bool rewind_for_mapping(const struct input *input)
{
    struct stat status;
    return !input->gzip && !input->ended && fstat(input->fd, &status) == 0 &&
           S_ISREG(status.st_mode) && lseek(input->fd, -(off_t)input->window.count, SEEK_CUR) >= 0;
}

struct error *input_take_whole(struct input *input, struct file_contents *whole)
{
    if (rewind_for_mapping(input))
        return file_load_fd(input->fd, input->name, whole);
    TRY(read_at_least(input, input->gzip ? INPUT_MAX_UNPACKED + 1 : SIZE_MAX));
    if (!input->ended)
        return refuse_to_unpack(error_create("%s unpacks to more than the limit of %zu MiB",
                                             input->name, INPUT_MAX_UNPACKED / MIB));
    *whole = (struct file_contents){.bytes = buffer_bytes(&input->window)};
    input->window = (struct buffer){0};
    return NULL;
}
