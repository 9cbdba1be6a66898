#include "preload/maps.h"

#include <fcntl.h>
#include <stdatomic.h>

#include "interpose.h"
#include "system_call.h"

struct maps_reader {
    long fd;
    bool has_more;
};

// A count and not a flag, so that no thread's sample overtakes the maps that another is sending.
static atomic_uint changes, changes_sent;

void maps_mark_changed(void)
{
    changes++;
}

// The start-up code of every library calls this hook of gprof's, if it exists, before the
// constructors. Wrapping dlopen() instead would change whose search path it uses.
EXPORTED void __gmon_start__(void)
{
    maps_mark_changed();
}

size_t maps_read_lines(struct maps_reader *reader, void *into, size_t capacity)
{
    size_t size = 0;
    while (reader->has_more && capacity - size >= MAPS_LEAST_ROOM) {
        long count = system_call(SYS_read, reader->fd, (char *)into + size, capacity - size);
        reader->has_more = count > 0;
        size += MAX(count, 0);
    }
    return size;
}

bool maps_send(maps_sender *send, void *context)
{
    // If this fails, as it does with no descriptor left, the recorder does look for itself.
    long fd = system_call(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    struct maps_reader reader = {fd, fd >= 0};
    while (reader.has_more && send(&reader, context))
        continue;
    if (fd >= 0)
        system_call(SYS_close, fd);
    return !reader.has_more;
}

void maps_send_if_changed(maps_sender *send, void *context)
{
    unsigned seen = changes;
    if (UNLIKELY(seen != changes_sent) && maps_send(send, context))
        changes_sent = seen;
}
