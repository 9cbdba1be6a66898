// The rules about simulated caches.
#include "analyse/findings/rules.h"
#include "analyse/misses.h"
#include "base/text.h"

#define MOST_USED 0.25           // of the bytes that a line of source fetched
#define LEAST_WASTED (4.0 * MIB) // more than a program's start wastes
#define LEAST_OF_ALL_FETCHED 0.1
#define LEAST_MISS_RATE 0.02 // of all the program's reads and writes

// The row that wasted most among those that use little, or NOT_FOUND.
static uint32_t most_wasteful(const struct tally *lines, metric_id fetched, metric_id unused)
{
    uint32_t worst = NOT_FOUND;
    int64_t most = 0;
    for (uint32_t row = 0; row < lines->keys.count; row++) {
        int64_t wasted = tally_cost(lines, unused, row).self;
        if (wasted > most &&
            (double)wasted >= (1 - MOST_USED) * (double)tally_cost(lines, fetched, row).self) {
            worst = row;
            most = wasted;
        }
    }
    return worst;
}

double find_wasted_cache_lines(const struct inquiry *inquiry, struct finding *finding)
{
    struct study of_misses = *inquiry->study, *study = &of_misses;
    study->metric = study_find_metric(inquiry->study, "l1d-misses");
    metric_id fetched = study_find_metric(study, "fetched-bytes");
    metric_id unused = study_find_metric(study, "unused-bytes");
    struct miss_metrics metrics = miss_metrics_find(study);
    struct miss_counts counts = miss_counts_in_all(&metrics, study);
    if (!fetched || !unused || miss_rate(&metrics, &counts, MISSES_L1D) < LEAST_MISS_RATE)
        return 0;
    CLEANUP(tally_deinit) struct tally lines = {0};
    tally_build(&lines, study, BY_LINE);
    uint32_t row = most_wasteful(&lines, fetched, unused);
    if (row == NOT_FOUND)
        return 0;
    double own = (double)tally_cost(&lines, fetched, row).self;
    double wasted = (double)tally_cost(&lines, unused, row).self;
    double share = own / (double)study_total(study, fetched);
    if (wasted < LEAST_WASTED || share < LEAST_OF_ALL_FETCHED)
        return 0;

    const struct site *line = &inquiry->profile->sites.items[lines.keys.items[row].line];
    finding->function = lines.keys.items[row].function;
    STATE(finding, "{} uses {} of the cache lines that it fetches", {"function", EXHIBIT_FUNCTION},
          SHARE("used", 1 - wasted / own));
    if (line->line)
        STATE(finding, " at line {} of {}", COUNT("line", line->line),
              TEXT("file", path_base_name(profile_text(inquiry->profile, line->file))));
    STATE(finding,
          ", which are {}, or {} of all that the first level fetched; walk memory in order, or "
          "keep together what is used together",
          BYTES("fetched", own), SHARE("share", share));
    finding_suggest_report(finding, inquiry, "l1d-misses", line->line ? "--source" : "--asm",
                           "--lines");
    return share;
}
