// The one data model. Collectors and importers write it; every view reads only it.
//
// A profile is its tables and a list of compactly encoded blocks of facts. Where the blocks go
// is not the producer's concern: they stay in memory, or a writer moves them into a file, or a
// live view scans and discards them. Read the tables directly (`profile->frames.items[id]`), and
// the facts with profile/scan.h.
//
// Nothing here locks. Threads that share a profile bracket their use with profile_lock().
#pragma once

#include <pthread.h>

#include "base/file.h"
#include "base/string_table.h"
#include "profile/block.h"

// Frames that stand for something other than code.
#define MARKER_TRUNCATED "[truncated]" // the root of a stack that could not be finished
#define MARKER_IDLE "[idle]"           // the root of a CPU's idle loop
#define MARKER_UNSAMPLED "[unsampled]" // CPU time that was used, but that no sample saw
#define MARKER_HOOKS "[hooks]"         // CPU time that counting calls took

// Attributes of spans that views know.
#define SPAN_UNFINISHED "unfinished" // integer: its end was never seen, so it lasted at least this
#define SPAN_COLOUR "colour"         // integer: 0xRRGGBB
#define SPAN_SOURCE "source"         // string: "FILE:LINE"
#define SPAN_TEXT "text"             // string
// The name of an instant that is there for its text.
#define SPAN_MESSAGE "[message]"

// Properties that views know.
#define PROPERTY_COMMAND "command"               // string: what was recorded
#define PROPERTY_DEFAULT_METRIC "default-metric" // string
#define PROPERTY_METHOD "method"                 // string: how, such as "cpu-clock at 999 Hz"
#define PROPERTY_DATE "date"                     // integer: seconds since 1970 at the start
#define PROPERTY_START "start"                   // integer: the recording's clock at the start
#define PROPERTY_END "end"                       // integer
#define PROPERTY_CPUS "cpus"                     // integer: how many were observed
#define PROPERTY_KERNEL "kernel"                 // string: its release
#define PROPERTY_EXIT_STATUS "exit-status"       // integer
#define PROPERTY_PAUSED "paused" // integer: ns between start and end with no samples taken
#define PROPERTY_MERGED "merged" // integer: how many recordings it was made of

// As PROPERTY_METHOD: the program ran under the translator, and nothing was sampled.
#define METHOD_COUNTED "every instruction counted"
// In PROPERTY_METHOD: the kernel's time could not be sampled.
#define METHOD_USER_SPACE_ONLY "user space only"

struct profile {
    struct string_table strings;
    TABLE(struct module) modules;
    TABLE(struct function) functions;
    TABLE(struct site) sites;
    TABLE(struct frame) frames;
    TABLE(struct stack) stacks; // its index is profile_stack()'s
    TABLE(struct track) tracks;
    TABLE(struct metric) metrics;
    TABLE(struct attribute) attributes;
    TABLE(attribute_id) properties; // of the whole recording; the last of a key stands
    TABLE(struct note) notes;
    TABLE(struct clock_point) clock_points;
    TABLE(struct frame_naming) frame_namings;
    TABLE(struct track_naming) track_namings;

    size_t indexed_stacks;

    struct blocks blocks;
    struct block_encoder unsealed;
    struct file_contents file; // what the blocks of a loaded recording point into
    pthread_mutex_t mutex;
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
DEFINE_DESTROYER(profile)

static inline void profile_lock(struct profile *profile)
{
    pthread_mutex_lock(&profile->mutex);
}

static inline void profile_unlock(struct profile *profile)
{
    pthread_mutex_unlock(&profile->mutex);
}

// Strings. The text of one stays valid as long as the profile.

static inline const char *profile_text(const struct profile *profile, string_id string)
{
    return profile->strings.items[string].text;
}

static inline string_id profile_substring(struct profile *profile, const char *text, size_t length)
{
    return string_table_intern(&profile->strings, text, MIN(length, PROFILE_MAX_STRING_LENGTH));
}

// NULL is the empty string, which is 0.
static inline string_id profile_string(struct profile *profile, const char *text)
{
    return text ? profile_substring(profile, text, strlen(text)) : 0;
}

// Code. Asking for an equal row again gives the same ID.

module_id profile_module(struct profile *profile, const char *path, const char *build_id,
                         enum module_kind kind);
function_id profile_function(struct profile *profile, struct function function);
site_id profile_site(struct profile *profile, struct site site);
frame_id profile_frame(struct profile *profile, struct frame frame);

// The slow half of profile_stack().
stack_id profile_stack_fork(struct profile *profile, struct stack call);

static inline stack_id profile_stack(struct profile *profile, stack_id caller, frame_id frame)
{
    // A stack's new part is a run of rows, so most calls follow their caller and need no index.
    stack_id next = caller + 1;
    if (next == profile->stacks.count)
        vector_push(&profile->stacks, {caller, frame});
    else if (profile->stacks.items[next].caller != caller ||
             profile->stacks.items[next].frame != frame)
        return profile_stack_fork(profile, (struct stack){caller, frame});
    return next;
}

// Before several calls of profile_stack(), so that their waits for memory overlap.
void profile_prefetch_stack(const struct profile *profile, struct stack call);

// The frame of a function of which only the name is known.
frame_id profile_plain_frame(struct profile *profile, struct function function);
frame_id profile_marker(struct profile *profile, const char *marker);
// The site of a function that has no symbol: `libc.so.6+0x27190`, or `[unknown]` with no module.
site_id profile_unnamed_site(struct profile *profile, module_id module, uint64_t function_start);
// Names a frame that was added with no site, or names it better. From then on, keep its ID:
// profile_frame() may no longer find it.
void profile_name_frame(struct profile *profile, frame_id frame, site_id site);

// Always a new track: numbers such as PIDs are used again.
track_id profile_add_track(struct profile *profile, struct track track);
void profile_name_track(struct profile *profile, track_id track, string_id name);

// Metrics are told apart by name. A name that the manual lists (`cpu`, `alloc-bytes`) gets its
// unit and kind from there; any other is a plain count, unless it was defined first.
metric_id profile_metric(struct profile *profile, const char *name);
metric_id profile_define_metric(struct profile *profile, struct metric metric);
// 0 if the profile has none of that name.
metric_id profile_find_metric(const struct profile *profile, const char *name);
// The one that the recording names, or else its first; 0 if it has none.
metric_id profile_default_metric(const struct profile *profile);

// Each returns the list `next` with one more value at its head.
attribute_id profile_integer(struct profile *profile, attribute_id next, const char *key,
                             int64_t value);
attribute_id profile_real(struct profile *profile, attribute_id next, const char *key,
                          double value);
attribute_id profile_label(struct profile *profile, attribute_id next, const char *key,
                           const char *value);
attribute_id profile_stack_attribute(struct profile *profile, attribute_id next, const char *key,
                                     stack_id value);
// NULL if the list has no such key.
const struct attribute *profile_find_attribute(const struct profile *profile, attribute_id list,
                                               const char *key);

void profile_set_text(struct profile *profile, const char *property, const char *value);
void profile_set_integer(struct profile *profile, const char *property, int64_t value);
// "" if it is not set.
const char *profile_get_text(const struct profile *profile, const char *property);
int64_t profile_get_integer(const struct profile *profile, const char *property, int64_t otherwise);

// A note is kept once, however often it is added. `remedy` may be NULL.
void profile_add_note(struct profile *profile, const char *text, const char *remedy);

// Facts, in any order of time.
void profile_add(struct profile *profile, const struct fact *fact);
// Many at once; profile/nest.h makes them of begins and ends.
void profile_add_spans(struct profile *profile, track_id track, const struct span *spans,
                       size_t count);
// The facts that follow have their times on that clock, which `clock_points` relate to clock 0.
void profile_use_clock(struct profile *profile, uint32_t clock);
// Closes the block being built, so that `blocks` holds every fact.
void profile_seal(struct profile *profile);

// What the fact weighs in one metric, the metric's parts included.
static inline int64_t fact_weight(const struct profile *profile, const struct fact *fact,
                                  metric_id metric)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < fact->weight_count; i++)
        for (metric_id part = fact->weights[i].metric; part;
             part = profile->metrics.items[part].part_of)
            if (part == metric)
                sum += fact->weights[i].value;
    return (int64_t)sum;
}
