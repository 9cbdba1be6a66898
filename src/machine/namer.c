#include "machine/namer.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/worker.h"
#include "binary/naming.h"

#define NAMING_INTERVAL (200 * MILLISECOND)
#define NAMING_INTERVAL_OF_FILES (3 * MILLISECOND)
#define NAMED_AT_ONCE 1024
#define KERNEL_MODULE "[kernel]"

struct request {
    struct code *code; // NULL for the kernel
    uint64_t address;
    frame_id frame;
};

// What was found for a request, until it can be entered into the profile.
struct answer {
    struct location location;
    bool is_hidden;
};

struct requests {
    VECTOR_FIELDS(struct request);
};

struct kernel_frame {
    uint64_t address;
    frame_id frame;
};

struct namer {
    struct profile *profile;
    struct machine_options options;
    bool (*keeps_inlines)(const struct image *image); // NULL if all files do
    bool spares_start_up;
    struct requests waiting;
    TABLE(struct kernel_frame) kernel_frames;
    struct worker worker;
    pthread_mutex_t turn; // held by the worker while it waits for the profile

    // The worker's own.
    struct debug_search search; // of the options, with the files in its directories
    struct kernel_symbols *kernel_symbols;
    struct answer answers[NAMED_AT_ONCE];
};

site_id whole_module_site(struct profile *profile, module_id module)
{
    const char *name = path_base_name(profile_text(profile, profile->modules.items[module].path));
    AUTO_FREE char *bracketed = string_format(*name == '[' ? "%s" : "[%s]", name);
    struct function function = {profile_string(profile, bracketed), module,
                                .flags = FUNCTION_UNNAMED};
    return profile_site(profile, (struct site){.function = profile_function(profile, function)});
}

static const char *keep_text(struct arena *texts, const char *text)
{
    return text ? arena_copy_text(texts, text, strlen(text)) : NULL;
}

static void find_answer(struct namer *namer, const struct request *request, struct answer *answer,
                        struct arena *texts)
{
    struct code *code = request->code;
    struct location *location = &answer->location;
    location_reset(location, 0);
    if (code && !code->symbols) {
        code->symbols = symbols_create(code->image, namer->options.search);
        if (namer->spares_start_up)
            symbols_spare_start_up(code->symbols);
        code->hides_inlines = namer->keeps_inlines && !namer->keeps_inlines(code->image);
    }
    if (code)
        symbols_locate_unchecked(code->symbols, request->address, location);
    if (code && code->hides_inlines)
        location->calls.count = MIN(location->calls.count, 1);
    answer->is_hidden = !code && namer->kernel_symbols && request->address &&
                        !kernel_symbols_locate(namer->kernel_symbols, request->address, location);
    location->module = keep_text(texts, location->module);
    FOR_EACH (call, &location->calls)
        *call =
            (struct call){keep_text(texts, call->function), keep_text(texts, call->function_file),
                          keep_text(texts, call->file), call->line};
}

static void drop_stale_answers(struct namer *namer, const struct request *requests, size_t count)
{
    bool is_stale = false;
    for (size_t i = 0; i < count; i++) {
        const struct code *code = requests[i].code;
        if (i == 0 || code != requests[i - 1].code)
            is_stale = code && symbols_are_stale(code->symbols);
        if (is_stale)
            location_reset(&namer->answers[i].location, requests[i].address);
    }
}

static site_id kernel_site(struct profile *profile, const struct answer *answer)
{
    const struct location *location = &answer->location;
    module_id module = profile_module(profile, location->module ? location->module : KERNEL_MODULE,
                                      NULL, MODULE_KERNEL);
    if (answer->is_hidden)
        profile_add_note(profile, "the kernel hides its symbols from this user",
                         "run sonde with sudo, or allow it with `sudo sysctl "
                         "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`");
    return location->calls.count ? location_site(location, profile, module)
                                 : whole_module_site(profile, module);
}

static void take_profile(struct namer *namer)
{
    pthread_mutex_lock(&namer->turn);
    profile_lock(namer->profile);
    pthread_mutex_unlock(&namer->turn);
}

static void name_frames(struct namer *namer, const struct request *requests, size_t count)
{
    struct profile *profile = namer->profile;
    CLEANUP(arena_deinit) struct arena texts = {0};
    for (size_t i = 0; i < count; i++)
        find_answer(namer, &requests[i], &namer->answers[i], &texts);
    drop_stale_answers(namer, requests, count);
    take_profile(namer);
    for (size_t i = 0; i < count; i++) {
        struct code *code = requests[i].code;
        const struct answer *answer = &namer->answers[i];
        profile_name_frame(profile, requests[i].frame,
                           code ? location_site(&answer->location, profile, code->module)
                                : kernel_site(profile, answer));
        if (code)
            code->unnamed_count--;
    }
    profile_unlock(profile);
}

static int compare_requests(const void *left, const void *right)
{
    const struct request *a = left, *b = right;
    return a->code != b->code ? COMPARE((uintptr_t)a->code, (uintptr_t)b->code)
                              : COMPARE(a->address, b->address);
}

static void name_waiting_frames(void *context)
{
    struct namer *namer = context;
    take_profile(namer);
    AUTO_FREE struct requests batch = namer->waiting;
    namer->waiting = (struct requests){0};
    profile_unlock(namer->profile);
    // Neighbours share their function, their unit and the pages that describe them.
    vector_sort(&batch, compare_requests);
    for (size_t done = 0; done < batch.count; done += NAMED_AT_ONCE)
        name_frames(namer, batch.items + done, MIN(batch.count - done, NAMED_AT_ONCE));
}

struct error *namer_create(struct profile *profile, struct machine_options options,
                           struct namer **result)
{
    struct namer *namer = *result = NEW(struct namer);
    namer->profile = profile;
    namer->options = options;
    namer->kernel_symbols =
        options.is_live || options.kernel_address ? kernel_symbols_create() : NULL;
    if (options.search && !options.search->known_files.count) {
        namer->search = *options.search;
        namer->options.search = &namer->search;
        TRY(debug_search_learn(&namer->search));
    }
    pthread_mutex_init(&namer->turn, NULL);
    return worker_start(&namer->worker, name_waiting_frames, namer,
                        options.is_live ? NAMING_INTERVAL : NAMING_INTERVAL_OF_FILES);
}

void namer_keep_inlines_only(struct namer *namer, bool (*test)(const struct image *image))
{
    namer->keeps_inlines = test;
}

void namer_spare_start_up(struct namer *namer)
{
    namer->spares_start_up = true;
}

void namer_give_way(struct namer *namer)
{
    pthread_mutex_lock(&namer->turn);
    pthread_mutex_unlock(&namer->turn);
}

void namer_wake(struct namer *namer)
{
    worker_wake(&namer->worker);
}

void namer_finish(struct namer *namer)
{
    worker_stop(&namer->worker);
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    namer_finish(namer);
    vector_deinit(&namer->waiting);
    table_deinit(&namer->kernel_frames);
    debug_search_forget(&namer->search);
    kernel_symbols_destroy(namer->kernel_symbols);
    for (size_t i = 0; i < NAMED_AT_ONCE; i++)
        location_deinit(&namer->answers[i].location);
    free(namer);
}

static frame_id add_nameless(struct namer *namer, struct frame frame, struct request request)
{
    vector_push(&namer->profile->frames, frame);
    request.frame = namer->profile->frames.count - 1;
    vector_push(&namer->waiting, request);
    return request.frame;
}

static void note_unreadable(struct profile *profile, const struct code *code)
{
    AUTO_FREE char *text = string_format(
        "%s was gone, changed or unreadable when sonde came to open it, so stacks end there",
        code->path);
    profile_add_note(profile, text, "keep the file in place and readable while the program runs");
}

frame_id namer_add_frame(struct namer *namer, struct code *code, uint64_t elf_address)
{
    struct profile *profile = namer->profile;
    bool is_first = !code->module;
    if (is_first) {
        code->module =
            profile_module(profile, code->path, code->build_id,
                           code->kind == CODE_ANONYMOUS ? MODULE_GENERATED : MODULE_USER);
        if (code->kind == CODE_UNREADABLE && !namer->options.open_file)
            note_unreadable(profile, code);
    }
    if (code->kind != CODE_FILE)
        return profile_frame(profile,
                             (struct frame){.module = code->module,
                                            .site = whole_module_site(profile, code->module)});
    // A first name may take long to find, and is better sought while the target still runs.
    if (is_first)
        worker_wake(&namer->worker);
    code->unnamed_count++;
    return add_nameless(namer, (struct frame){elf_address, code->module},
                        (struct request){code, elf_address});
}

frame_id namer_kernel_frame(struct namer *namer, uint64_t address)
{
    uint32_t index = table_intern_by(&namer->kernel_frames, address, {address});
    struct kernel_frame *known = &namer->kernel_frames.items[index];
    if (!known->frame) {
        module_id module = profile_module(namer->profile, KERNEL_MODULE, NULL, MODULE_KERNEL);
        if (namer->options.kernel_address)
            address = namer->options.kernel_address(namer->options.context, address);
        known->frame = add_nameless(namer, (struct frame){.module = module},
                                    (struct request){.address = address});
    }
    return known->frame;
}
