// The trial of recording allocations.
#include "collect/doctor/trials.h"
#include "collect/heap/heap_sampler.h"
#include "collect/recorder.h"

struct error *try_heap(struct buffer *seen)
{
    char *command[] = {"/bin/sh", "-c", "greeting=hello", NULL};
    CLEANUP(target_deinit) struct target target = {0};
    TRY(target_init(&target, command));
    const struct scope scope = {.kind = SCOPE_COMMAND};
    CLEANUP(watch_deinit) struct watch watch = {0};
    TRY(watch_init(&watch, &scope, &target));
    OWNED(profile) *profile = profile_create();
    OWNED(writer) *writer = NULL;
    TRY(writer_create("/dev/null", profile, &writer));
    const struct recorder_options options = {.methods = &heap_sampler_methods,
                                             .settings = &(struct heap_options){0}};
    TRY(recorder_run(&options, &watch, profile, writer));
    TRY(heap_sampler_outcome(profile));
    buffer_format(seen, "recorded the allocations of %s", command[0]);
    return NULL;
}
