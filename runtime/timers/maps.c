#include "timers/maps.h"

#include <fcntl.h>

#include "interpose.h"
#include "system_call.h"
#include "timers/outbox.h"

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

// As many whole lines as fit. Each read gives whole lines if it has the room for a page.
static size_t read_lines(long fd, struct slot slot, bool *has_more)
{
    size_t size = 0;
    while (*has_more && slot.capacity - size >= 8 * KIB) {
        long count = system_call(SYS_read, fd, slot.message->body + size, slot.capacity - size);
        *has_more = count > 0;
        size += MAX(count, 0);
    }
    return size;
}

void maps_send_if_changed(int pid, int tid)
{
    unsigned seen = changes;
    if (LIKELY(seen == changes_sent))
        return;
    // If this fails, as it does with no descriptor left, the recorder does look for itself.
    long fd = system_call(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    bool has_more = fd >= 0;
    for (struct slot slot; has_more && (slot = outbox_claim(0)).message;) {
        struct message header = {.kind = MESSAGE_MAPS, .pid = pid, .tid = tid};
        header.body_size = (uint32_t)read_lines(fd, slot, &has_more);
        outbox_send(slot, &header);
    }
    if (fd >= 0)
        system_call(SYS_close, fd);
    if (!has_more)
        changes_sent = seen;
}
