#include "profile/schema.h"

#define ROWS(member)                                                                               \
    .name = #member, .offset = offsetof(struct profile, member),                                   \
    .row_size = sizeof *((struct profile *)0)->member.items
#define COLUMN(type, member, table, last)                                                          \
    {                                                                                              \
        offsetof(struct type, member), sizeof((struct type *)0)->member, table, last               \
    }
#define NUMBER(type, member) COLUMN(type, member, TABLE_NONE, 0)
#define ID(type, member, table) COLUMN(type, member, TABLE_##table, 0)
#define ENUM(type, member, last) COLUMN(type, member, TABLE_NONE, last)

const struct table_schema table_schemas[TABLE_KINDS] = {
    [TABLE_STRINGS] = {ROWS(strings)},
    [TABLE_MODULES] = {ROWS(modules),
                       .columns = {ID(module, path, STRINGS), ID(module, build_id, STRINGS),
                                   ENUM(module, kind, MODULE_GPU)}},
    [TABLE_FUNCTIONS] = {ROWS(functions),
                         .columns = {ID(function, name, STRINGS), ID(function, module, MODULES),
                                     ID(function, file, STRINGS), NUMBER(function, flags)}},
    [TABLE_SITES] = {ROWS(sites), .max_depth = PROFILE_MAX_INLINE_DEPTH,
                     .columns = {ID(site, caller, SITES), ID(site, function, FUNCTIONS),
                                 ID(site, file, STRINGS), NUMBER(site, line)}},
    [TABLE_FRAMES] = {ROWS(frames), .columns = {NUMBER(frame, address), ID(frame, module, MODULES),
                                                ID(frame, site, SITES)}},
    [TABLE_STACKS] = {ROWS(stacks), .max_depth = PROFILE_MAX_STACK_DEPTH,
                      .columns = {ID(stack, caller, STACKS), ID(stack, frame, FRAMES)}},
    [TABLE_TRACKS] = {ROWS(tracks), .max_depth = PROFILE_MAX_TRACK_DEPTH,
                      .columns = {ID(track, parent, TRACKS), ENUM(track, kind, TRACK_FRAMES),
                                  NUMBER(track, number), ID(track, name, STRINGS)}},
    [TABLE_METRICS] = {ROWS(metrics), .max_depth = PROFILE_MAX_METRIC_DEPTH,
                       .columns = {ID(metric, name, STRINGS), ENUM(metric, unit, UNIT_OTHER),
                                   ID(metric, unit_name, STRINGS),
                                   ENUM(metric, kind, METRIC_SNAPSHOT), ENUM(metric, decimals, 9),
                                   ID(metric, part_of, METRICS)}},
    [TABLE_ATTRIBUTES] = {ROWS(attributes), .max_depth = PROFILE_MAX_ATTRIBUTES,
                          .columns = {ID(attribute, next, ATTRIBUTES), ID(attribute, key, STRINGS),
                                      ENUM(attribute, type, ATTRIBUTE_STACK),
                                      ID(attribute, string, STRINGS), NUMBER(attribute, integer),
                                      ID(attribute, stack, STACKS)}},
    [TABLE_PROPERTIES] = {ROWS(properties),
                          .columns = {{0, sizeof(attribute_id), TABLE_ATTRIBUTES, 0}}},
    [TABLE_NOTES] = {ROWS(notes), .columns = {ID(note, text, STRINGS), ID(note, remedy, STRINGS)}},
    [TABLE_CLOCK_POINTS] = {ROWS(clock_points),
                            .columns = {NUMBER(clock_point, clock), NUMBER(clock_point, local),
                                        NUMBER(clock_point, reference)}},
    [TABLE_FRAME_NAMINGS] = {ROWS(frame_namings), .columns = {ID(frame_naming, frame, FRAMES),
                                                              ID(frame_naming, site, SITES)}},
    [TABLE_TRACK_NAMINGS] = {ROWS(track_namings), .columns = {ID(track_naming, track, TRACKS),
                                                              ID(track_naming, name, STRINGS)}},
};

void schema_add_rows(struct profile *profile, enum table_kind kind, size_t count)
{
    struct table *table = schema_table(profile, kind);
    size_t row_size = table_schemas[kind].row_size;
    if (table->capacity - table->count < count)
        table->items = vector_grow(table->items, &table->capacity, table->count + count, row_size);
    memset(table->items + table->count * row_size, 0, count * row_size);
    table->count += count;
}
