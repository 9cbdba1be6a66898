#include "support.h"

#include "analyse/durations.h"
#include "analyse/frames.h"
#include "base/clock.h"
#include "present/page/boxes.h"
#include "profile/nest.h"

#define SPANS 50000

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void quantiles_are_exact_for_few_and_close_for_many(void **state)
{
    static const size_t counts[] = {1, 100, DURATIONS_KEPT_EXACTLY, SPANS};
    uint64_t seed = 1;
    for (size_t round = 0; round < 40; round++) {
        size_t count = counts[round % ARRAY_LENGTH(counts)];
        CLEANUP(durations_deinit) struct durations durations = {0};
        AUTO_VECTOR(int64_t) all = {0};
        while (all.count < count) {
            vector_push(&all, (int64_t)random_below(&seed, 2ULL << random_below(&seed, round + 1)));
            durations_add(&durations, *vector_last(&all));
        }
        vector_sort(&all, compare_numbers);
        for (size_t percent = 50; percent < 100; percent += 49) {
            int64_t truth = all.items[(count * percent - 1) / 100];
            assert_true(llabs(durations_quantile(&durations, (double)percent / 100) - truth) <=
                        (count > DURATIONS_KEPT_EXACTLY ? truth / 250 : 0));
        }
    }
}

// Span n is named after n, so that each can be told from the others.
static struct span *add_random_nest(struct profile *profile, track_id track, uint64_t *seed)
{
    struct span *spans = NEW_ARRAY(struct span, SPANS);
    CLEANUP(nest_deinit) struct nest nest = {profile, track};
    uint64_t time = 1;
    for (uint32_t next = 0; next < SPANS || nest.open.count; time += random_below(seed, 1000)) {
        if (next < SPANS && random_below(seed, 12) >= nest.open.count) {
            AUTO_FREE char *name = string_format("%u", next);
            spans[next] = (struct span){time, .name = profile_string(profile, name)};
            nest_begin(&nest, time, spans[next].name, 0, next);
            next++;
        } else {
            struct span *ending = &spans[vector_last(&nest.open)->key];
            ending->duration = time - ending->time;
            nest_end(&nest, time);
        }
        if (!random_below(seed, 20000))
            nest_flush(&nest);
    }
    nest_flush(&nest);
    return spans;
}

static void a_nest_stores_each_span_once(void **state)
{
    OWNED(profile) *profile = profile_create();
    track_id track = profile_add_track(profile, (struct track){0, TRACK_THREAD, 1});
    AUTO_FREE struct span *spans = add_random_nest(profile, track, &(uint64_t){1});
    size_t count = 0;
    OWNED(scan) *scan = scan_create(profile, (struct scan_options){SCAN_ALL});
    for (const struct fact *fact; (fact = scan_next(scan)); count++) {
        struct span *span = &spans[strtol(profile_text(profile, fact->name), NULL, 10)];
        assert_true(fact->kind == FACT_SPAN && fact->track == track && fact->name == span->name);
        assert_true(fact->time == span->time && fact->duration == span->duration);
        span->name = 0;
    }
    assert_ok(scan_outcome(scan));
    assert_int_equal(count, SPANS);
}

static void boxes_are_bounded_apart_and_hold_every_span(void **state)
{
    OWNED(profile) *profile = profile_create();
    track_id track = profile_add_track(profile, (struct track){0, TRACK_THREAD, 1});
    free(add_random_nest(profile, track, &(uint64_t){2}));
    struct time_range all = {0, profile_time_range(profile).end + 1};
    for (size_t limit = 100; limit < 10 * (size_t)SPANS; limit *= 8) {
        CLEANUP(boxes_deinit) struct boxes boxes = {0};
        assert_ok(boxes_gather(&boxes, profile, &(struct selection){0},
                               (struct box_options){all, limit}));
        size_t held = 0, count = 0;
        FOR_EACH (level, &boxes.tracks.items[track].levels) {
            FOR_EACH (box, level) {
                assert_true(box == level->items || box[-1].end <= box->time);
                assert_true(box->count == 1 || box->end - box->time < boxes.grain);
                held += box->count;
                count++;
            }
        }
        assert_int_equal(held, SPANS);
        assert_true(limit >= SPANS ? count == SPANS : count <= limit && count > limit / 8);
    }
}

static void add_span(struct profile *profile, track_id track, const char *name, uint64_t time,
                     uint64_t duration, track_id peer)
{
    profile_add(profile, &(struct fact){FACT_SPAN, track, time, duration,
                                        .name = profile_string(profile, name), .peer_track = peer});
}

// One worker is always busy, and so does more in a long frame. The other holds frame 8 up.
static void a_slow_frame_is_not_blamed_on_a_thread_that_kept_working(void **state)
{
    OWNED(profile) *profile = profile_create();
    track_id process = profile_add_track(profile, (struct track){0, TRACK_PROCESS, 1});
    track_id frames = profile_add_track(profile, (struct track){process, TRACK_FRAMES});
    track_id threads[3];
    for (uint32_t i = 0; i < ARRAY_LENGTH(threads); i++)
        threads[i] = profile_add_track(profile, (struct track){process, TRACK_THREAD, 1 + i});
    for (uint64_t frame = 1, time = 1; frame <= 20; frame++) {
        uint64_t draw = 8 * MILLISECOND, job = (frame == 8 ? 50 : 2) * MILLISECOND;
        add_span(profile, frames, "frames", time, draw + job, threads[0]);
        add_span(profile, threads[0], "draw", time, draw, 0);
        add_span(profile, threads[1], "stream", time, draw + job, 0);
        add_span(profile, threads[2], "job", time + draw, job, 0);
        time += draw + job;
    }
    CLEANUP(frame_sets_deinit) struct frame_sets sets = {0};
    assert_ok(frame_sets_find(&sets, profile, &(struct selection){0}, 5));
    const struct frame_set *set = &sets.items[0];
    assert_true(set->median == 10 * MILLISECOND && set->longest == 58 * MILLISECOND &&
                set->slow_count == 1);
    const struct slow_frame *slow = &set->slowest.items[0];
    assert_true(slow->frame.number == 8 && slow->zones.count == 2);
    assert_string_equal(growth_zone_name(profile, &slow->zones.items[0]), "[outside zones]");
    assert_string_equal(growth_zone_name(profile, &slow->zones.items[1]), "job");
    assert_true(slow->zones.items[1].time == 50 * MILLISECOND &&
                slow->zones.items[1].typical == 2 * MILLISECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_exact_for_few_and_close_for_many),
        cmocka_unit_test(a_nest_stores_each_span_once),
        cmocka_unit_test(boxes_are_bounded_apart_and_hold_every_span),
        cmocka_unit_test(a_slow_frame_is_not_blamed_on_a_thread_that_kept_working),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
