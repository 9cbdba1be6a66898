#include "binary/naming.h"

#include <fts.h>

#include "binary/debug_file.h"
#include "binary/debuginfod.h"
#include "binary/regular_file.h"

static bool is_unnamed(const struct profile *profile, const struct frame *frame)
{
    function_id function = profile->sites.items[frame->site].function;
    return !frame->site || profile->functions.items[function].flags & FUNCTION_UNNAMED;
}

static bool could_be_better(const struct profile *profile, const struct frame *frame)
{
    return !frame->site || (frame->address && !profile->sites.items[frame->site].line);
}

static bool is_better(const struct location *location, const struct profile *profile,
                      const struct frame *frame)
{
    if (!location->calls.count)
        return !frame->site ||
               (is_unnamed(profile, frame) && location->function_start != frame->address);
    // A function with a file is another one than its namesake without, so all its frames move.
    return is_unnamed(profile, frame) || vector_last(&location->calls)->line ||
           location->calls.items->function_file;
}

size_t profile_name_module(struct profile *profile, module_id module, const struct image *image,
                           const struct debug_search *search)
{
    OWNED(symbols) *symbols = symbols_create(image, search);
    CLEANUP(location_deinit) struct location location = {0};
    size_t renamed = 0;
    for (frame_id id = 1; id < profile->frames.count; id++) {
        struct frame frame = profile->frames.items[id];
        if (frame.module != module || !could_be_better(profile, &frame))
            continue;
        symbols_locate(symbols, frame.address, &location);
        site_id site = is_better(&location, profile, &frame)
                           ? location_site(&location, profile, module)
                           : frame.site;
        if (site != frame.site) {
            profile_name_frame(profile, id, site);
            renamed++;
        }
    }
    return renamed;
}

static void learn_file(struct debug_search *search, const char *path)
{
    AUTO_CLOSE int fd = open_regular_file(-1, path);
    OWNED(image) *image = NULL;
    if (fd >= 0)
        error_destroy(image_open_for_names(fd, path, &image));
    if (image && *image->build_id) {
        vector_push(&search->known_files, {string_copy(path)});
        memcpy(vector_last(&search->known_files)->build_id, image->build_id, BUILD_ID_TEXT_SIZE);
    }
}

static struct error *learn_directory(struct debug_search *search, const char *directory)
{
    FTS *tree = access(directory, R_OK) != 0
                    ? NULL
                    : fts_open((char *[]){(char *)directory, NULL},
                               FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return error_from_errno("cannot look for symbols in %s", directory);
    for (FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            learn_file(search, entry->fts_path);
    fts_close(tree);
    return NULL;
}

struct error *debug_search_learn(struct debug_search *search)
{
    for (size_t i = 0; i < search->directory_count; i++)
        TRY(learn_directory(search, search->directories[i]));
    return NULL;
}

void debug_search_forget(struct debug_search *search)
{
    FOR_EACH (file, &search->known_files)
        free(file->path);
    vector_deinit(&search->known_files);
}

static size_t find_and_name(struct profile *profile, module_id id,
                            const struct debug_search *search)
{
    struct module module = profile->modules.items[id];
    const char *build_id = profile_text(profile, module.build_id);
    size_t length = strlen(build_id);
    if (module.kind != MODULE_USER || length < 2 || strspn(build_id, "0123456789abcdef") != length)
        return 0;
    OWNED(image) *image =
        debug_file_find_by_id(build_id, profile_text(profile, module.path), search);
    return image ? profile_name_module(profile, id, image, search) : 0;
}

struct error *profile_name_anew(struct profile *profile, const struct debug_search *search,
                                size_t *renamed)
{
    if (search->use_debuginfod)
        TRY(debuginfod_check());
    CLEANUP(debug_search_forget)
    struct debug_search wider = {search->directories, search->directory_count,
                                 search->use_debuginfod};
    TRY(debug_search_learn(&wider));

    AUTO_FREE bool *is_lacking = NEW_ARRAY(bool, profile->modules.count);
    FOR_EACH (frame, &profile->frames)
        is_lacking[frame->module] |= could_be_better(profile, frame);
    size_t count = 0;
    for (module_id module = 1; module < profile->modules.count; module++)
        count += is_lacking[module] ? find_and_name(profile, module, &wider) : 0;
    if (renamed)
        *renamed = count;
    return NULL;
}
