// Damages what it shares with the recorder, in ways that still look like records.
// The argument is a seed.
#include <stdlib.h>
#include <unistd.h>

#include "zones/pen.h"

static unsigned seed;

// Of any magnitude, and often next to a limit.
static uint64_t any_number(void)
{
    uint64_t bits = (uint64_t)rand_r(&seed) << 33 ^ (uint64_t)rand_r(&seed) << 11 ^ rand_r(&seed);
    bits >>= rand_r(&seed) % 64;
    return rand_r(&seed) % 4 ? bits : -bits;
}

int main(int count, char **arguments)
{
    seed = strtoul(arguments[1], NULL, 10);
    struct zones_page *page = zones_page();
    while (!page->is_adopted)
        usleep(1000);
    for (int i = 0; i < 20000; i++) {
        const char text[] = {(char)(rand_r(&seed) % 128), (char)(rand_r(&seed) % 2)};
        struct zone_record record = {rand_r(&seed) % (RECORD_RANGE_END + 1), 0, any_number(),
                                     any_number(), any_number()};
        if (record.kind == RECORD_JOIN)
            record.key = page->session;
        if (record.kind > RECORD_LEAVE || i % 50 == 0)
            sonde_record(record, plain_text(text, sizeof text));
    }
    for (size_t i = 0; i < sizeof *page / sizeof(uint32_t); i++)
        sonde_zones_page_[i] = any_number();
    page->ring_count = UINT32_MAX;
    page->ringless_events = INT64_MAX;
    _exit(0);
}
