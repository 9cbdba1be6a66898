#include "heap/mirror.h"

#include <string.h>

#include "heap/readable.h"

#define PART_SIZE 256

_Static_assert(READABLE_PAGE_SIZE % PART_SIZE == 0, "a part lies in one page");

// musl lacks it: see objects.c.
extern void *__libc_stack_end __attribute__((weak));

// A thread's descriptor lies above its stack, except for the first thread's.
static uint64_t stack_end(uint64_t sp)
{
    uint64_t descriptor = (uint64_t)__builtin_thread_pointer();
    uint64_t end = descriptor > sp ? descriptor : (uint64_t)__libc_stack_end;
    return (end + PART_SIZE - 1) / PART_SIZE * PART_SIZE;
}

// A guard page lies between the thread's stack and any other, such as a fiber's.
static bool reach(struct mirror *mirror, uint64_t start, uint64_t end)
{
    if (end - start > HEAP_MIRROR_SIZE)
        return false;
    if (mirror->end != end)
        mirror->start = mirror->end = end;
    for (uint64_t at = start; at < mirror->start; at = (at | (READABLE_PAGE_SIZE - 1)) + 1)
        if (!kernel_can_read(at))
            return false;
    mirror->start = MIN(mirror->start, start);
    return true;
}

// True if anything from the stack pointer up had changed.
static bool send_changes(struct mirror *mirror, struct journal *journal, uint64_t sp)
{
    bool has_changed = false;
    for (uint64_t at = sp, size; at < mirror->end; at += size) {
        size = PART_SIZE - at % PART_SIZE;
        uint8_t *copy = mirror->bytes + HEAP_MIRROR_SIZE - (mirror->end - at);
        if (memcmp(copy, (const void *)at, size) == 0)
            continue;
        memcpy(copy, (const void *)at, size);
        journal_write_text(journal, HEAP_STACK_PART, mirror->end - at, copy, size);
        has_changed = true;
    }
    return has_changed;
}

void mirror_send(struct mirror *mirror, struct journal *journal, struct heap_gap gap)
{
    gap.stack_end = stack_end(gap.sp);
    if (!reach(mirror, gap.sp, gap.stack_end))
        return;
    bool is_new =
        send_changes(mirror, journal, gap.sp) || memcmp(&gap, &mirror->gap, sizeof gap) != 0;
    mirror->gap = gap;
    journal_write_text(journal, HEAP_GAP, 0, &gap, is_new ? sizeof gap : 0);
}
