// The rules about memory.
#include "analyse/findings/rules.h"

#define GROWTH_SECONDS 2
#define GROWTH_BYTES (32.0 * MIB)
#define GROWTH_OF_A_QUARTER 0.1 // of all the growth, at the least
#define GROWTH_IN_THE_HEAP 0.25 // with more, it is for the rules about the heap
#define MEMORY_TIGHT_PERCENT 90
#define SWAP_RATE ((double)MIB)
#define SWAP_MAJOR_FAULTS 10 // a second

// A program that takes its memory at the start, or all at once, does not count.
static bool grows_throughout(const struct trend *memory, double growth)
{
    for (size_t mark = 1; mark < TREND_MARKS; mark++)
        if (memory->marks[mark] - memory->marks[mark - 1] < GROWTH_OF_A_QUARTER * growth)
            return false;
    return true;
}

double find_memory_growth(const struct inquiry *inquiry, struct finding *finding)
{
    const struct trend *memory = inquiry_trend(inquiry, SERIES_TARGET_MEMORY);
    double first = memory->marks[0], last = memory->marks[TREND_MARKS - 1];
    if (inquiry->seconds < GROWTH_SECONDS || last - first < GROWTH_BYTES ||
        !grows_throughout(memory, last - first))
        return 0;
    if (inquiry_trend(inquiry, SERIES_TARGET_HEAP)->peak > GROWTH_IN_THE_HEAP * (last - first))
        return 0;
    STATE(finding, "resident memory rose from {} to {} in {}, and was still rising",
          BYTES("first", first), BYTES("last", last), TIME("wall", inquiry->seconds * SECOND));
    double used = inquiry_trend(inquiry, SERIES_MACHINE_MEMORY)->last;
    if (used >= MEMORY_TIGHT_PERCENT)
        STATE(finding, "; {} of all memory is in use", PERCENT("memory_used", used));
    // Memory that is no heap shows as page faults, when it is first touched.
    if (!finding_suggest_heap(finding, inquiry))
        finding_suggest_rerun(finding, inquiry, "--no-blocked -e page-faults");
    return used >= MEMORY_TIGHT_PERCENT ? 2 : 0.55;
}

double find_swapping(const struct inquiry *inquiry, struct finding *finding)
{
    const struct trend *in = inquiry_trend(inquiry, SERIES_MACHINE_SWAP_IN);
    const struct trend *out = inquiry_trend(inquiry, SERIES_MACHINE_SWAP_OUT);
    const struct trend *faults = inquiry_trend(inquiry, SERIES_TARGET_MAJOR_FAULTS);
    bool has_target = inquiry_trend(inquiry, SERIES_TARGET_MEMORY)->exists;
    if (in->sum + out->sum < SWAP_RATE * MAX(inquiry->seconds, 1) ||
        (has_target && faults->sum < SWAP_MAJOR_FAULTS * MAX(inquiry->seconds, 1)))
        return 0;
    STATE(finding, "the machine swapped {} in and {} out", BYTES("swapped_in", in->sum),
          BYTES("swapped_out", out->sum));
    if (has_target)
        STATE(finding, "; the program had {} major faults", COUNT("major_faults", faults->sum));
    double waiting = budget_sum(&inquiry->budget, DOING(WAIT_SWAP));
    if (waiting > 0) {
        STATE(finding, " and waited {} for swap", TIME("waiting", waiting));
        finding_blame(finding, inquiry, DOING(WAIT_SWAP));
    }
    finding_suggest(finding, "sonde top");
    return 3; // it causes most of the others
}
