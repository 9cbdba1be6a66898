// The probes that programs declare with <sys/sdt.h>, as PROVIDERPID:MODULE:FUNCTION:NAME.
#include "base/cursor.h"
#include "base/text.h"
#include "collect/probe/providers/provider.h"
#include "collect/probe/providers/usdt_arguments.h"

#define NOTE_TYPE 3

struct mark {
    pid_t pid;
    struct module_file *file;
    uint64_t address, semaphore;
    const char *provider, *name, *arguments;
};

static bool next_mark(struct cursor *notes, struct mark *mark)
{
    while (cursor_left(notes)) {
        uint64_t owner_size = cursor_u32(notes), size = cursor_u32(notes), type = cursor_u32(notes);
        cursor_skip(notes, (owner_size + 3) & ~3ULL);
        struct cursor note = cursor_split(notes, (size + 3) & ~3ULL);
        // Addresses are as they were at link time, and this section shows how far they have moved.
        const struct section *base = image_section(mark->file->image, ".stapsdt.base");
        uint64_t address = cursor_u64(&note), linked_base = cursor_u64(&note);
        uint64_t semaphore = cursor_u64(&note), moved = base ? base->address - linked_base : 0;
        mark->address = address + moved;
        mark->semaphore = semaphore ? semaphore + moved : 0;
        mark->provider = cursor_string(&note);
        mark->name = cursor_string(&note);
        mark->arguments = cursor_string(&note);
        if (type == NOTE_TYPE && !note.failed)
            return true;
    }
    return false;
}

// As in DTrace, two underscores in the program's name for it are a dash.
static const char *with_dashes(struct arena *arena, const char *name)
{
    char *dashed = keep_format(arena, "%s", name);
    for (char *pair; (pair = strstr(dashed, "__")); *pair = '-')
        memmove(pair, pair + 1, strlen(pair));
    return dashed;
}

static void offer(struct listing *listing, struct mark mark)
{
    struct arena *arena = listing->catalogue->arena;
    const char *provider = keep_format(arena, "%s%d", mark.provider, mark.pid);
    const char *name = with_dashes(arena, mark.name);
    if (!listing_wants(listing, PART_PROVIDER, provider) ||
        (!listing_wants(listing, PART_NAME, name) && !listing_wants(listing, PART_NAME, mark.name)))
        return;
    module_functions(mark.file, arena);
    const struct module_function *function = module_function_at(mark.file, mark.address);
    struct probe probe = {
        {provider, path_base_name(mark.file->path), function ? function->name : "", name},
        .number = mark.address,
        .detail = KEEP(arena, mark)};
    if (listing_wants(listing, PART_FUNCTION, probe.parts[PART_FUNCTION]))
        listing_add(listing, probe);
}

static struct error *list_process(struct listing *listing, pid_t pid)
{
    AUTO_FREE struct module_files files = {0};
    TRY(modules_match(&listing->catalogue->modules, pid, listing->pattern[PART_MODULE], &files));
    FOR_EACH (file, &files) {
        const struct section *section = image_section((*file)->image, ".note.stapsdt");
        struct cursor notes = cursor_over(section ? section->bytes : (struct bytes){0});
        for (struct mark mark = {pid, *file}; next_mark(&notes, &mark);)
            offer(listing, mark);
    }
    return NULL;
}

// A name may end in digits of its own, so the target is tried before the number.
static struct error *list(struct listing *listing)
{
    const char *provider = listing->pattern[PART_PROVIDER];
    pid_t pid, target = listing->catalogue->script->target;
    split_process(provider, &pid);
    AUTO_FREE char *target_text = string_format("%d", target);
    if (target && (text_ends_with(provider, target_text) || text_ends_with(provider, "*")))
        pid = target;
    if (pid)
        return list_process(listing, pid);
    CLEANUP(numbers_deinit) struct numbers pids = {0};
    if (text_ends_with(provider, "*"))
        procfs_processes(&pids);
    FOR_EACH (each, &pids)
        error_destroy(list_process(listing, *each));
    return NULL;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    const struct mark *mark = probe->detail;
    struct probe_site site = {probe};
    if (!module_offset(mark->file, mark->address, &site.offset) ||
        (mark->semaphore && !module_offset(mark->file, mark->semaphore, &site.semaphore)))
        return refuse_probe("its note points outside the file");
    CLEANUP(buffer_deinit) struct buffer definitions = {0};
    buffer_add_string(&definitions, "__row = __cookie;");
    usdt_define_arguments(&definitions, mark->arguments, mark->file, mark->address);
    catalogue_add_site(catalogue, uprobe_hook(mark->file, mark->pid, buffer_string(&definitions)),
                       site);
    return NULL;
}

const struct provider usdt_provider = {"", .list = list, .place = place};
