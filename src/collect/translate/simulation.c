#include "collect/translate/simulation.h"

#include "collect/translate/records.h"

void simulation_describe(const struct cache_geometry *geometry, struct profile *profile)
{
#define NAME_(enumerator, name) name,
    static const char *const names[] = {COUNTED_METRICS(NAME_)};
    cache_geometry_store(geometry, profile);
    for (enum counted_metric metric = COUNTED_READS; metric <= COUNTED_FLOPS; metric++)
        if (metric != COUNTED_L2_MISSES || geometry->levels[LEVEL_L2].size)
            profile_metric(profile, names[metric]);
    profile_define_metric(
        profile, (struct metric){profile_string(profile, names[COUNTED_SINGLE_FLOPS]),
                                 .part_of = profile_metric(profile, names[COUNTED_FLOPS])});
}

void simulation_add_costs(const struct ledger *ledger, struct translated_counts *counts)
{
    struct translation_board *board = counts->positions.board;
    positions_catch_up(&counts->positions);
    FOR_EACH (row, &ledger->rows) {
        const struct outline_record *pointer =
            (const void *)(BOARD_ADDRESS + row->key.block * sizeof(uint64_t));
        const struct outline_record *outline = board_follow(board, pointer);
        if (!outline)
            continue;
        const struct code_position *position =
            &pointer->positions[MIN(row->key.instruction, outline->count - 1)];
        position = board_follow(board, position);
        if (position)
            translated_counts_add(counts, (const void *)row->key.path, *position,
                                  (const int64_t *)row->charges);
    }
}
