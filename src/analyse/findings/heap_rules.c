// The rules about a recording of allocations.
#include "analyse/findings/rules.h"
#include "analyse/heap.h"
#include "analyse/names.h"
#include "analyse/roles.h"

#define GROWTH_SECONDS 1
#define GROWTH_BYTES (256.0 * KIB)
#define GROWTH_OF_A_QUARTER 0.1 // of a stack's growth, at the least
#define GROWTH_SAMPLES 20
#define PEAK_BYTES ((double)MIB)
#define CHURN_COUNT 100000
#define CHURN_SHORT_LIVED 0.25
#define CHURN_TURNOVER 10 // bytes allocated for each at the peak
#define CALLERS_NAMED 2

#define QUARTERS (TREND_MARKS - 1)

// Its `values` are by row of the study's weights.
struct suspects {
    const struct inquiry *inquiry;
    struct role *roles;
    double *values;
};

static void suspects_deinit(struct suspects *suspects)
{
    free(suspects->roles);
    free(suspects->values);
}

static struct suspects suspects_by(const struct inquiry *inquiry, metric_id metric)
{
    const struct weights *weights = &inquiry->study->weights;
    struct suspects suspects = {inquiry, roles_of_stacks(inquiry->profile),
                                NEW_ARRAY(double, weights->rows.count)};
    for (size_t row = 0; row < weights->rows.count; row++)
        suspects.values[row] = (double)weights_get(weights, metric, row);
    return suspects;
}

static stack_id stack_of(const struct suspects *suspects, size_t row)
{
    return suspects->inquiry->study->weights.rows.items[row].stack;
}

static function_id owner_of(const struct suspects *suspects, size_t row)
{
    return suspects->roles[stack_of(suspects, row)].own;
}

static const char *describe_callers(const struct suspects *suspects, stack_id stack)
{
    struct profile *profile = suspects->inquiry->study->profile;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    function_id last = suspects->roles[stack].own;
    for (size_t named = 0; stack && named < CALLERS_NAMED;
         stack = profile->stacks.items[stack].caller) {
        function_id function = suspects->roles[stack].own;
        if (!function || function == last)
            continue;
        buffer_add_string(&text, named++ ? " < " : "");
        function_short_name(&text, profile, last = function);
    }
    return profile_text(profile, profile_string(profile, buffer_string(&text)));
}

// Names the function with the most, and the callers in its heaviest stack.
static void blame(struct finding *finding, const struct suspects *suspects)
{
    const struct profile *profile = suspects->inquiry->profile;
    size_t rows = suspects->inquiry->study->weights.rows.count, heaviest = rows;
    AUTO_FREE double *sums = NEW_ARRAY(double, profile->functions.count);
    double whole = 0;
    for (size_t row = 0; row < rows; row++) {
        whole += suspects->values[row];
        sums[owner_of(suspects, row)] += suspects->values[row];
    }
    sums[0] = 0;
    for (function_id id = 1; id < profile->functions.count; id++)
        finding->function = sums[id] > sums[finding->function] ? id : finding->function;
    if (!finding->function)
        return;
    for (size_t row = 0; row < rows; row++)
        if (owner_of(suspects, row) == finding->function &&
            (heaviest == rows || suspects->values[row] > suspects->values[heaviest]))
            heaviest = row;
    STATE(finding, ", {} from {}", SHARE("function_share", sums[finding->function] / whole),
          {"function", EXHIBIT_FUNCTION});
    const char *callers = describe_callers(suspects, stack_of(suspects, heaviest));
    if (*callers)
        STATE(finding, " < {}", TEXT("callers", callers));
}

static double total_of(const struct inquiry *inquiry, const struct heap_metrics *metrics,
                       enum heap_metric metric)
{
    return heap_is_recorded(metrics) ? (double)study_total(inquiry->study, metrics->ids[metric])
                                     : 0;
}

typedef double quarters[QUARTERS];

// The processes of a build each end with some memory, which is no growth. So it goes by process.
struct growth {
    struct {
        track_id process;
        stack_id stack;
    } key;
    quarters bytes;
};

struct growths {
    VECTOR_FIELDS(struct growth);
    struct hash_index index;
};

static double *growth_of(struct growths *growths, const struct profile *profile, track_id thread,
                         stack_id stack)
{
    size_t row = table_intern_by(growths, key, {{profile->tracks.items[thread].parent, stack}});
    return growths->items[row].bytes;
}

static void sum_growth(struct growths *growths, const struct inquiry *inquiry, metric_id metric)
{
    struct profile *profile = inquiry->study->profile;
    struct time_range range = inquiry->trends.range;
    OWNED(scan) *scan = scan_create(profile, (struct scan_options){SCAN(FACT_SAMPLE)});
    for (const struct fact *fact; (fact = scan_next(scan));) {
        uint64_t quarter = (fact->time - range.start) / ((range.end - range.start) / QUARTERS);
        int64_t bytes = fact_weight(profile, fact, metric);
        if (bytes)
            growth_of(growths, profile, fact->track, fact->stack)[MIN(quarter, QUARTERS - 1)] +=
                (double)bytes;
    }
}

static bool is_steady(const quarters growth)
{
    double whole = 0, least = growth[0];
    for (size_t i = 0; i < QUARTERS; i++) {
        whole += growth[i];
        least = MIN(least, growth[i]);
    }
    return least > 0 && least >= GROWTH_OF_A_QUARTER * whole;
}

double find_heap_growth(const struct inquiry *inquiry, struct finding *finding)
{
    struct heap_metrics metrics = heap_metrics_find(inquiry->profile);
    double least = MAX(GROWTH_BYTES, GROWTH_SAMPLES * metrics.sample_interval);
    if (inquiry->seconds < GROWTH_SECONDS || total_of(inquiry, &metrics, HEAP_LIVE_BYTES) < least ||
        profile_get_integer(inquiry->profile, PROPERTY_MERGED, 0))
        return 0;
    CLEANUP(table_deinit) struct growths growths = {0};
    sum_growth(&growths, inquiry, metrics.ids[HEAP_GROWTH_BYTES]);
    CLEANUP(suspects_deinit)
    struct suspects suspects = suspects_by(inquiry, metrics.ids[HEAP_LIVE_BYTES]);
    const struct weights *weights = &inquiry->study->weights;
    double grown = 0;
    for (size_t row = 0; row < weights->rows.count; row++) {
        struct weight_row place = weights->rows.items[row];
        if (suspects.values[row] &&
            !is_steady(growth_of(&growths, inquiry->profile, place.track, place.stack)))
            suspects.values[row] = 0;
        grown += suspects.values[row];
    }
    if (grown < least)
        return 0;
    STATE(finding, "{} piled up steadily over {} and was not freed", BYTES("grown", grown),
          TIME("wall", inquiry->seconds * SECOND));
    blame(finding, &suspects);
    finding_suggest_report(finding, inquiry, "live-bytes", "--function", "--bottom-up");
    return 1;
}

double find_heap_peak(const struct inquiry *inquiry, struct finding *finding)
{
    struct heap_metrics metrics = heap_metrics_find(inquiry->profile);
    if (total_of(inquiry, &metrics, HEAP_PEAK_BYTES) < PEAK_BYTES)
        return 0;
    CLEANUP(suspects_deinit)
    struct suspects suspects = suspects_by(inquiry, metrics.ids[HEAP_PEAK_BYTES]);
    // Each process has its own peak, and the highest is meant.
    const struct profile *profile = inquiry->profile;
    const struct weights *weights = &inquiry->study->weights;
    AUTO_FREE double *peaks = NEW_ARRAY(double, profile->tracks.count);
    track_id top = 0;
    for (size_t row = 0; row < weights->rows.count; row++) {
        track_id process = profile->tracks.items[weights->rows.items[row].track].parent;
        peaks[process] += suspects.values[row];
        top = peaks[process] > peaks[top] ? process : top;
    }
    if (peaks[top] < PEAK_BYTES)
        return 0;
    for (size_t row = 0; row < weights->rows.count; row++)
        suspects.values[row] *= profile->tracks.items[weights->rows.items[row].track].parent == top;
    STATE(finding, "{} held {} at its peak",
          TEXT("process", profile_text(profile, profile->tracks.items[top].name)),
          BYTES("peak", peaks[top]));
    blame(finding, &suspects);
    finding_suggest_report(finding, inquiry, "peak-bytes", "--function", "--bottom-up");
    return 0.6;
}

double find_heap_churn(const struct inquiry *inquiry, struct finding *finding)
{
    struct heap_metrics metrics = heap_metrics_find(inquiry->profile);
    double count = total_of(inquiry, &metrics, HEAP_ALLOC_COUNT);
    double short_lived = total_of(inquiry, &metrics, HEAP_SHORT_LIVED);
    double bytes = total_of(inquiry, &metrics, HEAP_ALLOC_BYTES);
    double peak = total_of(inquiry, &metrics, HEAP_PEAK_BYTES);
    bool is_short_lived = short_lived >= CHURN_SHORT_LIVED * count;
    if (count < CHURN_COUNT || (!is_short_lived && bytes < CHURN_TURNOVER * peak))
        return 0;
    enum heap_metric metric = is_short_lived ? HEAP_SHORT_LIVED : HEAP_ALLOC_COUNT;
    if (is_short_lived)
        STATE(finding, "{} of {} blocks were freed before the next was allocated",
              COUNT("short_lived", short_lived), COUNT("allocations", count));
    else
        STATE(finding, "{} allocations turned over {} in a heap of at most {}",
              COUNT("allocations", count), BYTES("allocated", bytes), BYTES("peak", peak));
    CLEANUP(suspects_deinit) struct suspects suspects = suspects_by(inquiry, metrics.ids[metric]);
    blame(finding, &suspects);
    finding_suggest_report(finding, inquiry, metric_name(inquiry->profile, metrics.ids[metric]),
                           "--function", "--bottom-up");
    return 0.5;
}
