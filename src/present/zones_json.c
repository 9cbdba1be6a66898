#include "analyse/frames.h"
#include "analyse/names.h"
#include "analyse/zones.h"
#include "present/study_json.h"
#include "present/zones.h"

struct error *zones_write_json(struct json *json, const struct study *study)
{
    AUTO_FREE struct zones zones = {0};
    TRY(zones_sum(&zones, study->profile, study->selection));
    if (!zones.count)
        return NULL;
    uint64_t origin = profile_time_range(study->profile).start;
    json_begin_array(json, "zones");
    FOR_EACH (zone, &zones) {
        json_begin_object(json, NULL);
        json_string(json, "name", profile_text(study->profile, zone->name));
        json_integer(json, "count", zone->count);
        json_integer(json, "total", zone->total);
        json_integer(json, "self", zone->self);
        json_integer(json, "median", zone->median);
        json_integer(json, "p99", zone->p99);
        json_integer(json, "longest", zone->longest);
        json_integer(json, "longest_start", (int64_t)(zone->longest_time - origin));
        if (zone->unfinished)
            json_integer(json, "unfinished", zone->unfinished);
        if (zone->source)
            json_string(json, "source", profile_text(study->profile, zone->source));
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}

static void write_growths(struct json *json, const char *key, const struct profile *profile,
                          const struct frame_growths *growths)
{
    json_begin_array(json, key);
    FOR_EACH (growth, growths) {
        json_begin_object(json, NULL);
        if (growth->function)
            json_function(json, profile, growth->function);
        else
            json_string(json, "name", growth_zone_name(profile, growth));
        json_thread(json, profile, growth->thread, true);
        json_integer(json, "time", growth->time);
        json_integer(json, "typical", growth->typical);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_slowest(struct json *json, const struct profile *profile,
                          const struct frame_set *set, uint64_t origin)
{
    json_begin_array(json, "slowest");
    FOR_EACH (slow, &set->slowest) {
        json_begin_object(json, NULL);
        json_integer(json, "number", slow->frame.number);
        json_integer(json, "start", (int64_t)(slow->frame.time - origin));
        json_integer(json, "duration", slow->frame.duration);
        json_thread(json, profile, slow->frame.thread, true);
        write_growths(json, "zones", profile, &slow->zones);
        write_growths(json, "functions", profile, &slow->functions);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_histogram(struct json *json, const struct frame_set *set)
{
    AUTO_FREE struct frame_histogram histogram = {0};
    frame_set_histogram(set, &histogram);
    json_begin_array(json, "histogram");
    FOR_EACH (bucket, &histogram) {
        json_begin_object(json, NULL);
        json_integer(json, "low", bucket->low);
        json_integer(json, "high", bucket->high);
        json_integer(json, "count", bucket->count);
        json_end_object(json);
    }
    json_end_array(json);
}

struct error *frames_write_json(struct json *json, const struct study *study, bool with_durations)
{
    struct profile *profile = study->profile;
    CLEANUP(frame_sets_deinit) struct frame_sets sets = {0};
    TRY(frame_sets_find(&sets, profile, study->selection, SLOW_FRAMES_IN_FULL));
    if (!sets.count)
        return NULL;
    uint64_t origin = profile_time_range(profile).start;
    json_begin_array(json, "frames");
    FOR_EACH (set, &sets) {
        json_begin_object(json, NULL);
        json_string(json, "name", track_name(profile, set->track));
        json_integer(json, "pid",
                     profile->tracks.items[profile->tracks.items[set->track].parent].number);
        json_integer(json, "count", (int64_t)set->frames.count);
        json_integer(json, "first", set->frames.items[0].number);
        json_integer(json, "start", (int64_t)(set->frames.items[0].time - origin));
        json_integer(json, "total", set->total);
        json_integer(json, "median", set->median);
        json_integer(json, "p99", set->p99);
        json_integer(json, "longest", set->longest);
        json_integer(json, "slow", (int64_t)set->slow_count);
        write_histogram(json, set);
        write_slowest(json, profile, set, origin);
        if (with_durations) {
            json_begin_array(json, "durations");
            FOR_EACH (frame, &set->frames)
                json_integer(json, NULL, frame->duration);
            json_end_array(json);
        }
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}
