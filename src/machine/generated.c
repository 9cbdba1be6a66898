#include "machine/generated.h"

#include "base/clock.h"
#include "machine/live_code.h"
#include "machine/namer.h"

// Between reviews; it grows with their work.
#define REVIEW_INTERVAL (500 * MILLISECOND)
#define REVIEW_INTERVAL_PER_PLACE (200 * MICROSECOND)

// A frame, and the first and last times at which it was met.
struct sighting {
    uint64_t first, last;
    frame_id frame;
    bool is_named;
    bool was_overwritten;
};

struct place {
    uint64_t key; // as in a code_place
    uint64_t valid_until;
    struct rule rule, stub_rule;
    bool has_stub_rule;
    uint32_t sighting; // the latest
    uint8_t code[LIVE_CODE_WINDOW];
};

struct generated {
    struct profile *profile;
    struct jit_files *files;
    struct live_code code;
    TABLE(struct place) places;
    VECTOR(struct sighting) sightings;
    struct frame nameless;
    struct location location;
    uint64_t next_review;
    bool has_ended;
};

static struct generated *create(struct profile *profile, struct jit_files *files, pid_t live_pid)
{
    struct generated *generated = NEW(struct generated);
    generated->profile = profile;
    generated->files = files;
    generated->code.pid = live_pid;
    return generated;
}

struct generated *generated_create(struct profile *profile, pid_t pid, bool is_live,
                                   uint64_t start_time)
{
    return create(profile, jit_files_create(pid, is_live, start_time), is_live ? pid : 0);
}

struct generated *generated_fork(const struct generated *parent, pid_t pid)
{
    return create(parent->profile, jit_files_fork(parent->files, pid), parent->code.pid ? pid : 0);
}

void generated_destroy(struct generated *generated)
{
    if (!generated)
        return;
    jit_files_destroy(generated->files);
    live_code_deinit(&generated->code);
    table_deinit(&generated->places);
    vector_deinit(&generated->sightings);
    location_deinit(&generated->location);
    free(generated);
}

struct jit_files *generated_files(const struct generated *generated)
{
    return generated->files;
}

static bool locate(struct generated *generated, const struct sighting *sighting, uint64_t address)
{
    struct jit_files *files = generated->files;
    // If the files turn out to put two pieces of code into its time, neither name would be right.
    if (jit_files_locate(files, address, sighting->first, &generated->location))
        return sighting->last < jit_files_tenancy(files, address, sighting->first).until;
    return !sighting->was_overwritten &&
           jit_files_locate_later(files, address, sighting->first, &generated->location);
}

static void name(struct generated *generated, struct sighting *sighting)
{
    struct profile *profile = generated->profile;
    struct frame frame = profile->frames.items[sighting->frame];
    sighting->is_named = locate(generated, sighting, frame.address);
    site_id site = sighting->is_named ? location_site(&generated->location, profile, frame.module)
                                      : generated->nameless.site;
    if (site != frame.site)
        profile_name_frame(profile, sighting->frame, site);
}

static uint32_t add_sighting(struct generated *generated, uint64_t address, uint64_t time)
{
    struct profile *profile = generated->profile;
    struct frame *nameless = &generated->nameless;
    if (!nameless->module) {
        nameless->module = profile_module(profile, GENERATED_MODULE, NULL, MODULE_GENERATED);
        nameless->site = whole_module_site(profile, nameless->module);
    }
    vector_push(&profile->frames, {address, nameless->module, nameless->site});
    vector_push(&generated->sightings, {time, time, profile->frames.count - 1});
    name(generated, vector_last(&generated->sightings));
    return generated->sightings.count - 1;
}

static uint64_t pc_of(const struct place *place)
{
    return place->key / 2;
}

static bool is_return_address(const struct place *place)
{
    return place->key % 2;
}

// Renews the place's copy of its code, and returns how many bytes have changed.
static size_t copy_code(struct generated *generated, struct place *place)
{
    struct bytes now = live_code_at(&generated->code, pc_of(place));
    size_t changed = 0;
    for (size_t i = 0; i < MIN(now.size, sizeof place->code); i++) {
        changed += place->code[i] != now.data[i];
        place->code[i] = now.data[i];
    }
    return changed;
}

static void find_rule(struct generated *generated, struct place *place)
{
    struct code_reader reader = live_code_reader(&generated->code);
    place->has_stub_rule = false;
    place->rule = derive_rule(reader, pc_of(place), is_return_address(place));
    if (place->rule.kind == RULE_NONE)
        place->rule = derive_rule_from_prologue(reader, pc_of(place));
    if (place->rule.kind == RULE_NONE)
        place->rule = frame_pointer_rule;
}

// Runtimes also patch calls and constants, which leaves most bytes as they were.
static void notice_changes(struct generated *generated, struct place *place)
{
    size_t changed = copy_code(generated, place);
    if (changed)
        place->rule.kind = RULE_NONE;
    if (changed > sizeof place->code / 2)
        generated->sightings.items[place->sighting].was_overwritten = true;
}

// Java names only the code that it has at its exit, so sonde must see what is replaced before.
static void review_nameless(struct generated *generated, uint64_t time)
{
    FOR_EACH (place, &generated->places) {
        struct sighting *sighting = &generated->sightings.items[place->sighting];
        if (sighting->is_named || sighting->was_overwritten)
            continue;
        notice_changes(generated, place);
        name(generated, sighting);
        place->valid_until = 0;
    }
    generated->next_review =
        time + MAX(REVIEW_INTERVAL, generated->places.count * REVIEW_INTERVAL_PER_PLACE);
}

static void renew(struct generated *generated, struct place *place, uint64_t time)
{
    uint64_t address = pc_of(place) - is_return_address(place);
    uint64_t updated_at = jit_files_update(generated->files, time);
    struct jit_tenancy tenancy = jit_files_tenancy(generated->files, address, time);
    notice_changes(generated, place);
    const struct sighting *last = &generated->sightings.items[place->sighting];
    if (last->was_overwritten || last->first < tenancy.since || last->first >= tenancy.until) {
        place->sighting = add_sighting(generated, address, time);
        place->rule.kind = RULE_NONE;
    }
    if (place->rule.kind == RULE_NONE)
        find_rule(generated, place);
    place->valid_until = MIN(updated_at, tenancy.until);
}

static struct place *find_place(struct generated *generated, uint64_t pc, bool is_in_call,
                                uint64_t time)
{
    uint64_t key = pc * 2 + is_in_call;
    uint32_t found = table_find_by(&generated->places, key, {key});
    if (found != NOT_FOUND)
        return &generated->places.items[found];
    jit_files_update(generated->files, time);
    vector_push(&generated->places,
                {key, .sighting = add_sighting(generated, pc - is_in_call, time)});
    copy_code(generated, vector_last(&generated->places));
    return vector_last(&generated->places);
}

struct code_place generated_place(struct generated *generated, uint64_t pc, bool is_in_call,
                                  uint64_t time)
{
    generated->code.time = time;
    if (generated->code.pid && time >= generated->next_review)
        review_nameless(generated, time);
    struct place *place = find_place(generated, pc, is_in_call, time);
    if (time >= place->valid_until)
        renew(generated, place, time);
    struct sighting *sighting = &generated->sightings.items[place->sighting];
    sighting->last = MAX(sighting->last, time);
    return (struct code_place){place->key, place->rule, sighting->frame};
}

struct rule generated_stub_rule(struct generated *generated, uint64_t pc, bool is_in_call)
{
    struct place *place = find_place(generated, pc, is_in_call, generated->code.time);
    if (!place->has_stub_rule)
        place->stub_rule = derive_stub_rule(live_code_reader(&generated->code), pc, is_in_call);
    place->has_stub_rule = true;
    return place->stub_rule;
}

static void note_missing_names(struct generated *generated, const struct runtime *runtime)
{
    const char *refused = jit_files_refused(generated->files);
    AUTO_FREE char *text =
        refused ? string_format("%s belongs to another user than its process, so generated code "
                                "has no names",
                                refused)
                : string_copy("generated code has no names");
    profile_add_note(generated->profile, text,
                     refused ? "remove that file before the program starts" : runtime->remedy);
}

void generated_end(struct generated *generated, const struct runtime *runtime)
{
    if (generated->has_ended)
        return;
    generated->has_ended = true;
    generated->code.pid = 0;
    live_code_deinit(&generated->code);
    jit_files_end(generated->files);
    FOR_EACH (sighting, &generated->sightings)
        name(generated, sighting);
    if (generated->sightings.count && !jit_files_has_any(generated->files))
        note_missing_names(generated, runtime);
}
