// Reads the thread's own stack without a fault, even where unwind tables are wrong or a fiber's
// stack just ends. The kernel is asked once about each page.
#pragma once

#include <errno.h>

#include "system_call.h"
#include "unwind/cpu.h"

#define READABLE_PAGE_SIZE (4 * KIB)
#define READABLE_PAGES 256

struct readable {
    uint64_t page_ends[READABLE_PAGES]; // the last bytes of pages that could be read
};

// rt_sigprocmask() reads its mask before it looks at what to do with it.
static inline bool kernel_can_read(uint64_t address)
{
    return system_call(SYS_rt_sigprocmask, -1, address, NULL, WORD_SIZE) == -EINVAL;
}

static inline bool readable_read(struct readable *readable, uint64_t address, uint64_t *word)
{
    uint64_t *known = &readable->page_ends[address / READABLE_PAGE_SIZE % READABLE_PAGES];
    uint64_t page_end = address | (READABLE_PAGE_SIZE - 1);
    if (UNLIKELY(address % WORD_SIZE))
        return false;
    if (UNLIKELY(*known != page_end)) {
        if (!kernel_can_read(address))
            return false;
        *known = page_end;
    }
    *word = *(const uint64_t *)address;
    return true;
}
