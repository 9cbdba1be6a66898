#include "formats/callgrind_header.h"

#include <inttypes.h>

#include "formats/lines.h"

static struct error *read_events(struct callgrind_header *header, struct slice words)
{
    struct profile *profile = header->profile;
    for (header->event_count = 0; !slice_is_empty(words);) {
        if (header->event_count == CALLGRIND_MAX_EVENTS ||
            profile->metrics.count > 4 * CALLGRIND_MAX_EVENTS)
            return error_create("it has more than the limit of %d events", CALLGRIND_MAX_EVENTS);
        header->events[header->event_count++] = callgrind_metric(profile, slice_take_word(&words));
    }
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC,
                     profile_text(profile, profile->metrics.items[header->events[0]].name));
    return NULL;
}

static void read_positions(struct callgrind_header *header, struct slice words)
{
    header->has_position[POSITION_ADDRESS] = slice_find(words, "instr");
    header->has_position[POSITION_BLOCK] = slice_find(words, "bb");
    header->has_position[POSITION_LINE] = slice_find(words, "line");
}

static void read_thread(struct callgrind_header *header, struct slice number)
{
    uint64_t thread = 0;
    slice_to_number(number, 10, &thread);
    AUTO_FREE char *name = string_format("thread %" PRIu64, thread);
    struct thread_key key = (struct thread_key){thread, profile_string(header->profile, name)};
    header->track = threads_thread(&header->threads, header->profile, header->process, key);
}

static void check_totals(struct callgrind_header *header, struct slice totals)
{
    uint64_t stated;
    if (callgrind_take_number(&totals, &stated) && stated != header->total) {
        AUTO_FREE char *note = string_format("the file states a total of %" PRIu64
                                             ", but its costs add up to %" PRIu64,
                                             stated, header->total);
        profile_add_note(header->profile, note, NULL);
    }
    header->total = 0;
    header->awaits_totals = false;
}

struct error *callgrind_header_read(struct callgrind_header *header, struct slice key,
                                    struct slice value)
{
    struct profile *profile = header->profile;
    uint64_t number;
    if (slice_is(key, "events"))
        return read_events(header, value);
    if (slice_is(key, "positions")) {
        read_positions(header, value);
    } else if (slice_is(key, "version")) {
        header->has_version = true;
    } else if (slice_is(key, "creator")) {
        header->awaits_totals = slice_starts_with(value, "callgrind");
        profile_set_text(profile, PROPERTY_METHOD,
                         profile_text(profile, line_string(profile, value)));
    } else if (slice_is(key, "cmd")) {
        header->has_command = true;
        header->awaits_totals |= callgrind_is_cachegrind(header);
        profile_set_text(profile, PROPERTY_COMMAND,
                         profile_text(profile, line_string(profile, value)));
    } else if (slice_is(key, "pid") && slice_to_number(value, 10, &number)) {
        header->process.number = number;
    } else if (slice_is(key, "thread")) {
        read_thread(header, value);
    } else if (slice_is(key, "totals") ||
               (slice_is(key, "summary") && callgrind_is_cachegrind(header))) {
        check_totals(header, value);
    }
    return NULL;
}

bool callgrind_take_key(struct slice *line, struct slice *key)
{
    *key = (struct slice){line->start, line->start};
    while (key->end != line->end && (*key->end | 0x20) >= 'a' && (*key->end | 0x20) <= 'z')
        key->end++;
    if (key->end == line->end || *key->end != ':')
        return false;
    *line = slice_trim((struct slice){key->end + 1, line->end});
    return true;
}

struct error *callgrind_header_finish(const struct callgrind_header *header)
{
    if (!header->event_count)
        return error_create("it has no `events:` line, which says what its costs are");
    if (header->awaits_totals)
        profile_add_note(header->profile, "the file is cut short: it lacks its last line of totals",
                         NULL);
    return NULL;
}
