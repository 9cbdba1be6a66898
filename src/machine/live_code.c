#include "machine/live_code.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "machine/live_process.h"

#define LIVE_PAGE_SIZE (4 * KIB)

struct live_page {
    uint64_t address, read_at;
    size_t size;
    uint8_t bytes[LIVE_PAGE_SIZE + LIVE_CODE_WINDOW];
};

void live_code_deinit(struct live_code *code)
{
    for (size_t i = 0; i < LIVE_CODE_PAGES; i++)
        free(TAKE(code->pages[i]));
}

struct bytes live_code_at(struct live_code *code, uint64_t address)
{
    if (!code->pid)
        return (struct bytes){0};
    uint64_t offset = address % LIVE_PAGE_SIZE, start = address - offset;
    struct live_page **slot = &code->pages[address / LIVE_PAGE_SIZE % LIVE_CODE_PAGES];
    struct live_page *page = *slot = *slot ?: NEW(struct live_page);
    if (page->address != start || page->read_at < code->time) {
        uint64_t now = clock_now();
        size_t size = process_memory_read(code->pid, start, page->bytes, sizeof page->bytes);
        if (!size && page->address != start)
            return (struct bytes){0};
        page->address = start;
        page->read_at = now;
        page->size = size ?: page->size;
    }
    struct cursor bytes = cursor_at((struct bytes){page->bytes, page->size}, offset);
    return cursor_bytes(&bytes, cursor_left(&bytes));
}

static struct bytes read_live(const void *code, uint64_t address)
{
    return live_code_at((struct live_code *)code, address);
}

struct code_reader live_code_reader(struct live_code *code)
{
    return (struct code_reader){read_live, code};
}
