#include "profile/nest.h"

void nest_deinit(struct nest *nest)
{
    vector_deinit(&nest->spans);
    vector_deinit(&nest->open);
}

void nest_flush(struct nest *nest)
{
    if (nest->spans.count > nest->open.count)
        profile_add_spans(nest->profile, nest->track, nest->spans.items, nest->spans.count);
    nest->spans.count = 0;
    FOR_EACH (open, &nest->open) {
        nest->spans.items[nest->spans.count] = nest->spans.items[open->index];
        open->index = nest->spans.count++;
    }
    nest->carried_count = nest->open.count;
}

void nest_cut_off(struct nest *nest, uint64_t time)
{
    struct span *span = &nest->spans.items[vector_last(&nest->open)->index];
    span->attributes = profile_integer(nest->profile, span->attributes, SPAN_UNFINISHED, 1);
    nest_end(nest, time);
}

void nest_add_with_value(struct nest *nest, struct span *span, struct weight value)
{
    profile_add(nest->profile, &(struct fact){FACT_SPAN, nest->track, span->time, span->duration,
                                              .name = span->name, .attributes = span->attributes,
                                              .weight_count = 1, .weights = &value});
    span->duration = SPAN_OMITTED;
}
