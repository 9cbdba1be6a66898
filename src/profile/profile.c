#include "profile/profile.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/schema.h"

#define SPANS_WORTH_A_BLOCK 512

struct profile *profile_create(void)
{
    struct profile *profile = NEW(struct profile);
    pthread_mutex_init(&profile->mutex, NULL);
    profile_string(profile, "");
    for (enum table_kind kind = TABLE_FIRST_OF_ROWS; kind < TABLE_KINDS; kind++)
        schema_add_rows(profile, kind, 1);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    string_table_deinit(&profile->strings);
    for (enum table_kind kind = TABLE_FIRST_OF_ROWS; kind < TABLE_KINDS; kind++)
        table_deinit(schema_table(profile, kind));
    blocks_deinit(&profile->blocks);
    block_encoder_deinit(&profile->unsealed);
    file_contents_deinit(&profile->file);
    free(profile);
}

module_id profile_module(struct profile *profile, const char *path, const char *build_id,
                         enum module_kind kind)
{
    struct module module = {.path = profile_string(profile, path), .kind = kind};
    module.build_id = profile_string(profile, build_id);
    return table_intern(&profile->modules, module);
}

function_id profile_function(struct profile *profile, struct function function)
{
    return table_intern(&profile->functions, function);
}

site_id profile_site(struct profile *profile, struct site site)
{
    return table_intern(&profile->sites, site);
}

frame_id profile_frame(struct profile *profile, struct frame frame)
{
    return table_intern(&profile->frames, frame);
}

stack_id profile_stack_fork(struct profile *profile, struct stack call)
{
    __auto_type stacks = &profile->stacks;
    for (stack_id row = profile->indexed_stacks; row < stacks->count; row++)
        if (stacks->items[row].caller + 1 != row)
            hash_index_add(&stacks->index, table_hash(&stacks->items[row], sizeof call), row);
    profile->indexed_stacks = stacks->count;
    struct hash_probe probe = hash_index_probe(table_hash(&call, sizeof call));
    for (stack_id found; (found = hash_index_next(&stacks->index, &probe)) != NOT_FOUND;)
        if (memcmp(&stacks->items[found], &call, sizeof call) == 0)
            return found;
    vector_push(stacks, call);
    return stacks->count - 1;
}

void profile_prefetch_stack(const struct profile *profile, struct stack call)
{
    hash_index_prefetch(&profile->stacks.index, table_hash(&call, sizeof call));
}

static site_id plain_site(struct profile *profile, struct function function)
{
    return profile_site(profile, (struct site){.function = profile_function(profile, function)});
}

frame_id profile_plain_frame(struct profile *profile, struct function function)
{
    return profile_frame(
        profile, (struct frame){.module = function.module, .site = plain_site(profile, function)});
}

frame_id profile_marker(struct profile *profile, const char *marker)
{
    return profile_plain_frame(profile, (struct function){.name = profile_string(profile, marker),
                                                          .flags = FUNCTION_MARKER});
}

site_id profile_unnamed_site(struct profile *profile, module_id module, uint64_t function_start)
{
    const char *path = profile_text(profile, profile->modules.items[module].path);
    AUTO_FREE char *name =
        module ? string_format("%s+0x%" PRIx64, path_base_name(path), function_start)
               : string_copy("[unknown]");
    return plain_site(profile, (struct function){.name = profile_string(profile, name),
                                                 .module = module,
                                                 .flags = FUNCTION_UNNAMED});
}

void profile_name_frame(struct profile *profile, frame_id frame, site_id site)
{
    profile->frames.items[frame].site = site;
    vector_push(&profile->frame_namings, {frame, site});
}

track_id profile_add_track(struct profile *profile, struct track track)
{
    vector_push(&profile->tracks, track);
    return profile->tracks.count - 1;
}

void profile_name_track(struct profile *profile, track_id track, string_id name)
{
    if (profile->tracks.items[track].name == name)
        return;
    profile->tracks.items[track].name = name;
    vector_push(&profile->track_namings, {track, name});
}

void profile_add_note(struct profile *profile, const char *text, const char *remedy)
{
    struct note note = {.text = profile_string(profile, text)};
    note.remedy = profile_string(profile, remedy);
    table_intern(&profile->notes, note);
}

void profile_add(struct profile *profile, const struct fact *fact)
{
    block_encoder_add(&profile->unsealed, fact);
    if (profile->unsealed.block.fact_count == BLOCK_MAX_FACTS)
        profile_seal(profile);
}

// A large batch gets blocks of its own, which stay in order and are passed by with their track.
void profile_add_spans(struct profile *profile, track_id track, const struct span *spans,
                       size_t count)
{
    bool is_large = count >= SPANS_WORTH_A_BLOCK;
    if (is_large || profile->unsealed.block.fact_count + count >= BLOCK_MAX_FACTS)
        profile_seal(profile);
    for (size_t done = 0; done < count; done += BLOCK_MAX_FACTS) {
        block_encoder_add_spans(&profile->unsealed, track, spans + done,
                                MIN(count - done, BLOCK_MAX_FACTS));
        if (is_large)
            profile_seal(profile);
    }
}

void profile_use_clock(struct profile *profile, uint32_t clock)
{
    if (clock != profile->unsealed.block.clock)
        profile_seal(profile);
    profile->unsealed.block.clock = clock;
}

void profile_seal(struct profile *profile)
{
    if (profile->unsealed.block.fact_count)
        vector_push(&profile->blocks, block_encoder_seal(&profile->unsealed));
}
