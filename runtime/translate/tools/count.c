// Counts instructions, and obeys the requests of callgrind.h.
#include "translate/roots.h"
#include "translate/tool.h"

enum request {
    ZERO_COUNTS = ('C' << 24 | 'T' << 16) + 1,
    TOGGLE_COLLECTION,
    START = TOGGLE_COLLECTION + 2,
    STOP,
    START_CACHEGRIND = 'C' << 24 | 'G' << 16,
    STOP_CACHEGRIND,
};

static void study(struct translation *translation)
{
    for (unsigned i = 0; i < translation->count; i++)
        block_weigh(translation, &translation->instructions[i], COUNTED_INSTRUCTIONS, 1);
}

static bool answer(struct thread *thread, const uint64_t *request, uint64_t *result)
{
    switch (request[0]) {
    case ZERO_COUNTS:
        roots_zero(thread);
        return true;
    case TOGGLE_COLLECTION:
        roots_toggle_thread(thread);
        return true;
    case START:
    case START_CACHEGRIND:
        roots_set_stopped(thread, false);
        return true;
    case STOP:
    case STOP_CACHEGRIND:
        roots_set_stopped(thread, true);
        return true;
    default:
        return false;
    }
}

const struct tool count_tool = {.study = study, .answer = answer};
