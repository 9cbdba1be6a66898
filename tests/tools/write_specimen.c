// write_specimen FILE: a recording with every table and column in use, each with a value of its
// own, for the independent reader of test_format.py.
#include "base/text.h"
#include "profile/writer.h"

#define TEXT(text) profile_string(profile, text)

static stack_id add_code(struct profile *profile)
{
    module_id module = profile_module(profile, "/bin/app", "c0ffee", MODULE_GENERATED);
    struct function outer = {.name = TEXT("outer"), .module = module, .file = TEXT("outer.h")};
    struct function inner = {.name = TEXT("inner"), .flags = FUNCTION_UNNAMED};
    struct site call = {
        .function = profile_function(profile, outer), .file = TEXT("a.c"), .line = 7};
    struct site inlined = {.caller = profile_site(profile, call),
                           .function = profile_function(profile, inner),
                           .line = 9};
    struct frame frame = {
        .address = 0xffffffff81000010, .module = module, .site = profile_site(profile, inlined)};
    stack_id root = profile_stack(profile, 0, profile_marker(profile, MARKER_TRUNCATED));
    return profile_stack(profile, root, profile_frame(profile, frame));
}

static metric_id add_metrics(struct profile *profile)
{
    metric_id whole = profile_metric(profile, "time");
    return profile_define_metric(profile, (struct metric){.name = TEXT("power"),
                                                          .unit = UNIT_OTHER,
                                                          .unit_name = TEXT("W"),
                                                          .kind = METRIC_SNAPSHOT,
                                                          .decimals = 3,
                                                          .part_of = whole});
}

static void fill(struct profile *profile)
{
    stack_id stack = add_code(profile);
    track_id process =
        profile_add_track(profile, (struct track){.kind = TRACK_PROCESS, .number = 40});
    track_id thread = profile_add_track(
        profile, (struct track){.parent = process, .kind = TRACK_THREAD, .number = 41});
    profile_name_track(profile, thread, TEXT("worker"));
    attribute_id attributes = profile_integer(profile, 0, "integer", -3);
    attributes = profile_real(profile, attributes, "real", 0.5);
    attributes = profile_stack_attribute(profile, attributes, "stack", stack);
    profile_set_text(profile, PROPERTY_COMMAND, "app --fast");
    profile_add_note(profile, "a limit", "its remedy");
    vector_push(&profile->clock_points, {.clock = 2, .local = 100, .reference = 5000});
    struct weight weights[] = {{add_metrics(profile), -1500}};
    profile_use_clock(profile, 2);
    for (enum fact_kind kind = 0; kind < FACT_KINDS; kind++)
        profile_add(profile, &(struct fact){.kind = kind,
                                            .track = thread,
                                            .time = 200 - kind,
                                            .duration = 30,
                                            .stack = stack,
                                            .name = TEXT("name"),
                                            .attributes = attributes,
                                            .peer_track = process,
                                            .peer_stack = profile->stacks.items[stack].caller,
                                            .weights = weights,
                                            .weight_count = 1,
                                            .low = -8,
                                            .high = 16});
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    OWNED(profile) *profile = profile_create();
    fill(profile);
    OWNED(writer) *writer = NULL;
    OWNED(error) *error = writer_create(arguments[1], profile, &writer);
    error = error ? error : writer_finish(writer);
    if (error)
        say("%s", error->message);
    return error != NULL;
}
