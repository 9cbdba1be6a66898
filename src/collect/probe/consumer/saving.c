#include "collect/probe/consumer/saving.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/writer.h"

struct named_track {
    string_id name;
    track_id track;
};

struct saving {
    struct profile *profile;
    struct writer *writer;
    TABLE(struct named_track) tracks;
    bool is_finished;
};

static bool is_saved(const struct aggregation *aggregation)
{
    for (size_t i = 0; i < aggregation->key_count; i++)
        if (type_is_stack(aggregation->keys[i]))
            return aggregation->function <= AGGREGATE_SUM;
    return false;
}

static const char *metric_name(const struct aggregation *aggregation)
{
    return aggregation->name[1] ? aggregation->name + 1 : aggregation->function_name;
}

struct error *saving_create(const char *path, const char *title, const struct plan *plan,
                            struct stacks *stacks, struct saving **result)
{
    struct saving *saving = *result = NEW(struct saving);
    const struct aggregation *first = NULL;
    FOR_EACH (aggregation, &plan->aggregations)
        first = !first && is_saved(*aggregation) ? *aggregation : first;
    if (!first)
        return error_create("--save needs a count() or a sum() with a stack among its keys, as in "
                            "`@[ustack()] = count();`");
    struct profile *profile = saving->profile = stacks_profile(stacks);
    profile_lock(profile);
    profile_metric(profile, metric_name(first));
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, metric_name(first));
    profile_set_text(profile, PROPERTY_COMMAND, title);
    profile_set_text(profile, PROPERTY_METHOD, "a D script");
    profile_set_integer(profile, PROPERTY_DATE, time(NULL));
    profile_set_integer(profile, PROPERTY_START, (int64_t)clock_now());
    struct error *error = writer_create(path, profile, &saving->writer);
    profile_unlock(profile);
    return error ?: writer_start(saving->writer);
}

void saving_destroy(struct saving *saving)
{
    if (!saving)
        return;
    if (saving->writer && !saving->is_finished)
        writer_abandon(saving->writer);
    writer_destroy(saving->writer);
    table_deinit(&saving->tracks);
    free(saving);
}

// The keys that are no stacks name a thread, so that they lie at the foot of a flame graph.
static track_id track_of(struct saving *saving, const struct value *keys, size_t count)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    for (const struct value *key = keys; key < keys + count; key++) {
        if (key->text)
            buffer_format(&name, " %s", key->text);
        else if (!type_is_stack(key->type))
            buffer_format(&name, key->type.is_signed ? " %" PRId64 : " %" PRIu64, key->number);
    }
    string_id id = profile_string(saving->profile, name.count ? buffer_string(&name) + 1 : "trace");
    uint32_t index = table_intern_by(&saving->tracks, name, {id});
    struct named_track *known = &saving->tracks.items[index];
    if (!known->track)
        known->track = profile_add_track(saving->profile, (struct track){0, TRACK_THREAD, 0, id});
    return known->track;
}

static stack_id add_stacks(struct profile *profile, stack_id outer, const struct value *keys,
                           size_t count, enum type_kind kind)
{
    AUTO_VECTOR(frame_id) frames = {0};
    for (const struct value *key = keys; key < keys + count; key++) {
        stack_id inner = key->type.kind == kind ? key->number : 0;
        for (; inner && outer; inner = profile->stacks.items[inner].caller)
            vector_push(&frames, profile->stacks.items[inner].frame);
        for (outer = outer ?: inner; frames.count;)
            outer = profile_stack(profile, outer, frames.items[--frames.count]);
    }
    return outer;
}

void saving_add(struct saving *saving, const struct aggregation *aggregation,
                const struct value *keys, const uint64_t *words, uint64_t time)
{
    if (!is_saved(aggregation))
        return;
    struct profile *profile = saving->profile;
    size_t count = aggregation->key_count;
    profile_lock(profile);
    stack_id user = add_stacks(profile, 0, keys, count, TYPE_USER_STACK);
    struct weight weight = {profile_metric(profile, metric_name(aggregation)),
                            (int64_t)words[aggregation->word_count - 1]};
    profile_add(profile,
                &(struct fact){FACT_SAMPLE, track_of(saving, keys, count), time ?: clock_now(),
                               .stack = add_stacks(profile, user, keys, count, TYPE_KERNEL_STACK),
                               .weight_count = 1, .weights = &weight});
    profile_unlock(profile);
}

struct error *saving_finish(struct saving *saving, uint64_t lost_count)
{
    AUTO_FREE char *loss = string_format("%" PRIu64 " events were dropped", lost_count);
    profile_lock(saving->profile);
    if (lost_count)
        profile_add_note(saving->profile, loss, "raise -x bufsize or -x aggsize, or trace less");
    profile_set_integer(saving->profile, PROPERTY_END, (int64_t)clock_now());
    profile_unlock(saving->profile);
    saving->is_finished = true;
    TRY(writer_finish(saving->writer));
    if (writer_earlier_path(saving->writer))
        say("the earlier recording is now %s", writer_earlier_path(saving->writer));
    say("wrote %s", writer_path(saving->writer));
    return NULL;
}
