#include "analyse/frames.h"

#include "analyse/weights.h"

// Enough to even out the few samples that each has.
#define TYPICAL_FRAMES 32

void frame_sets_deinit(struct frame_sets *sets)
{
    FOR_EACH (set, sets) {
        FOR_EACH (slow, &set->slowest) {
            vector_deinit(&slow->zones);
            vector_deinit(&slow->functions);
        }
        vector_deinit(&set->slowest);
        vector_deinit(&set->frames);
    }
    vector_deinit(sets);
}

static bool is_selected(const struct selection *selection, const struct fact *frame)
{
    return frame->time >= selection->from &&
           (!selection->until || fact_end(frame) <= selection->until) &&
           (selection_has_track(selection, frame->track) ||
            selection_has_track(selection, frame->peer_track));
}

static struct error *gather(struct frame_sets *sets, struct profile *profile,
                            const struct selection *selection)
{
    AUTO_FREE bool *has_frames = NEW_ARRAY(bool, profile->tracks.count);
    AUTO_FREE struct tally {
        uint32_t set, seen; // the index plus one
    } *tallies = NEW_ARRAY(struct tally, profile->tracks.count);
    for (track_id track = 0; track < profile->tracks.count; track++)
        has_frames[track] = profile->tracks.items[track].kind == TRACK_FRAMES;
    OWNED(scan) *scan = scan_create(
        profile, (struct scan_options){SCAN(FACT_SPAN), .in_time_order = true, has_frames});
    for (const struct fact *fact; (fact = scan_next(scan));) {
        struct tally *tally = &tallies[fact->track];
        tally->seen++;
        if (!is_selected(selection, fact))
            continue;
        if (!tally->set) {
            vector_push(sets, {fact->track});
            tally->set = sets->count;
        }
        vector_push(&sets->items[tally->set - 1].frames,
                    {fact->time, MIN(fact->duration, INT64_MAX), tally->seen, fact->peer_track});
    }
    return scan_outcome(scan);
}

int frames_longest_first(const void *left, const void *right)
{
    const struct loop_frame *a = left, *b = right;
    return COMPARE(b->duration, a->duration) ?: COMPARE(a->number, b->number);
}

static struct error *assess(struct frame_set *set, struct profile *profile, size_t most_explained)
{
    size_t count = set->frames.count;
    AUTO_FREE struct loop_frame *sorted = NEW_ARRAY(struct loop_frame, count);
    memcpy(sorted, set->frames.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, frames_longest_first);
    set->median = sorted[count / 2].duration;
    set->p99 = sorted[count / 100].duration;
    set->longest = sorted[0].duration;
    for (size_t i = 0; i < count; i++) {
        add_saturating(&set->total, sorted[i].duration);
        if ((double)sorted[i].duration > SLOW_FRAME_FACTOR * (double)set->median &&
            set->slow_count++ < most_explained)
            vector_push(&set->slowest, {sorted[i]});
    }
    if (!set->slowest.count)
        return NULL;
    size_t usual = count - set->slow_count, typical = MIN((usual + 1) / 2, TYPICAL_FRAMES);
    size_t first = MAX((count - typical) / 2, set->slow_count);
    return frame_set_explain(set, profile, sorted + first, typical);
}

// The main loop's frames take the most time.
static int main_set_first(const void *left, const void *right)
{
    const struct frame_set *a = left, *b = right;
    return COMPARE(b->total, a->total) ?: COMPARE(a->track, b->track);
}

struct error *frame_sets_find(struct frame_sets *sets, struct profile *profile,
                              const struct selection *selection, size_t most_explained)
{
    TRY(gather(sets, profile, selection));
    FOR_EACH (set, sets)
        TRY(assess(set, profile, most_explained));
    vector_sort(sets, main_set_first);
    return NULL;
}

static struct frame_bucket bucket_of(int64_t duration)
{
    static const int64_t bounds[] = {10, 15, 20, 30, 50, 70, 100};
    int64_t unit = 1;
    while (duration / unit >= 100)
        unit *= 10;
    size_t above = 0;
    while (duration / unit >= bounds[above])
        above++;
    return (struct frame_bucket){above ? bounds[above - 1] * unit : 0,
                                 MIN(bounds[above], INT64_MAX / unit) * unit};
}

static int compare_buckets(const void *a, const void *b)
{
    return COMPARE(((const struct frame_bucket *)a)->low, ((const struct frame_bucket *)b)->low);
}

void frame_set_histogram(const struct frame_set *set, struct frame_histogram *histogram)
{
    AUTO_TABLE(struct frame_bucket) buckets = {0};
    FOR_EACH (frame, &set->frames) {
        uint32_t row = table_intern_by(&buckets, low, bucket_of(frame->duration));
        buckets.items[row].count++;
    }
    FOR_EACH (bucket, &buckets)
        vector_push(histogram, *bucket);
    vector_sort(histogram, compare_buckets);
}
