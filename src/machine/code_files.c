#include "machine/code_files.h"

#include <xxhash.h>

void code_files_deinit(struct code_files *files)
{
    ID_MAP_FOR_EACH (entry, &files->by_identity)
        code_destroy(entry->object);
    FOR_EACH (code, &files->retired)
        code_destroy(*code);
    id_map_deinit(&files->by_identity);
    vector_deinit(&files->retired);
}

static uint64_t identity_of(const struct mapped_file *file)
{
    uint64_t contents = *file->build_id ? XXH3_64bits(file->build_id, strlen(file->build_id))
                                        : hash_mix(file->inode) ^ mapped_file_version(file);
    return XXH3_64bits_withSeed(file->path, strlen(file->path), contents);
}

struct code *code_files_get(struct code_files *files, const struct machine_options *options,
                            const struct mapped_file *file, pid_t relative)
{
    uint64_t identity = identity_of(file);
    struct code *known = id_map_get(&files->by_identity, identity);
    if (known && (known->kind == CODE_FILE || options->open_file)) {
        known->is_mapped_again = true;
        return known;
    }
    struct image *image = options->open_file ? options->open_file(options->context, file)
                                             : mapped_file_open(file, relative);
    if (known && !image)
        return known;
    if (known)
        vector_push(&files->retired, known);
    struct code *code = image ? code_create(CODE_FILE, image->path, image->build_id)
                              : code_create(CODE_UNREADABLE, file->path, file->build_id);
    code->image = image;
    if (image)
        go_table_init(&code->go, image);
    id_map_put(&files->by_identity, identity, code);
    return code;
}

void code_files_sweep(struct code_files *files, const struct id_map *in_use)
{
    CLEANUP(id_map_deinit) struct id_map all = files->by_identity;
    files->by_identity = (struct id_map){0};
    ID_MAP_FOR_EACH (entry, &all) {
        struct code *code = entry->object;
        bool is_wanted = code->unnamed_count || code->is_mapped_again;
        code->is_mapped_again = false;
        if (is_wanted || id_map_get(in_use, (uintptr_t)code))
            id_map_put(&files->by_identity, entry->id, code);
        else
            code_destroy(code);
    }
}
