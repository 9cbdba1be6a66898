#include "formats/perf_script_frames.h"

#include "base/text.h"
#include "formats/function_flags.h"
#include "formats/lines.h"

static bool is_jit_map(struct slice path)
{
    uint64_t pid;
    return slice_take(&path, "/tmp/perf-") && slice_take_number(&path, 10, &pid) &&
           slice_is(path, ".map");
}

static enum module_kind kind_of(struct slice path)
{
    if (is_jit_map(path))
        return MODULE_GENERATED;
    bool is_users = slice_starts_with(path, "[vdso") || slice_is(path, "[heap]") ||
                    slice_starts_with(path, "[stack") || slice_starts_with(path, "[anon");
    bool is_kernels = slice_starts_with(path, "[") || slice_ends_with(path, "vmlinux") ||
                      slice_find(path, "/vmlinux-") || slice_starts_with(path, "/lib/modules/");
    return is_kernels && !is_users ? MODULE_KERNEL : MODULE_USER;
}

static module_id add_module(struct profile *profile, struct slice path)
{
    if (slice_is_empty(path) || slice_is(path, "[unknown]") || slice_is(path, "inlined"))
        return 0;
    return table_intern(&profile->modules,
                        {.path = line_string(profile, path), .kind = kind_of(path)});
}

// The text does not say where such a function starts, so a module's are all one.
static site_id unnamed_site(struct profile *profile, module_id module)
{
    const char *path = profile_text(profile, profile->modules.items[module].path);
    AUTO_FREE char *name = string_format("[%s]", module ? path_base_name(path) : "unknown");
    struct function function = {profile_string(profile, name), module, .flags = FUNCTION_UNNAMED};
    return profile_site(profile, (struct site){.function = profile_function(profile, function)});
}

// `libc.so.6+0x27190`, which is how sonde exports a function that has no symbol.
static bool is_place_in(const struct profile *profile, module_id module, struct slice name)
{
    const char *path = profile_text(profile, profile->modules.items[module].path);
    return slice_take(&name, path_base_name(path)) && slice_starts_with(name, "+0x");
}

// A JIT's map may name a function and those inlined into it as `outer->inner`.
static site_id named_site(struct profile *profile, module_id module, struct slice symbol)
{
    bool may_be_chain = profile->modules.items[module].kind == MODULE_GENERATED;
    site_id site = 0;
    for (size_t depth = 1; !slice_is_empty(symbol); depth++) {
        bool may_split = may_be_chain && depth < PROFILE_MAX_INLINE_DEPTH;
        const char *arrow = may_split ? slice_find(symbol, "->") : NULL;
        struct slice name = {symbol.start, arrow ?: symbol.end};
        if (slice_is_empty(name) || slice_ends_with(name, "operator"))
            name = symbol;
        struct function function = {line_string(profile, name), module,
                                    .flags = is_place_in(profile, module, name)
                                                 ? FUNCTION_UNNAMED
                                                 : function_flags_of_name(name)};
        site = profile_site(profile, (struct site){site, profile_function(profile, function)});
        symbol.start = name.end;
        slice_take(&symbol, "->");
    }
    return site;
}

frame_id script_add_frame(struct profile *profile, const struct script_frame *frame,
                          bool drops_address)
{
    module_id module = add_module(profile, frame->module);
    bool is_unnamed = slice_is_empty(frame->symbol) || slice_is(frame->symbol, "[unknown]");
    site_id site =
        is_unnamed ? unnamed_site(profile, module) : named_site(profile, module, frame->symbol);
    uint64_t address = drops_address && !is_unnamed ? 0 : frame->address;
    return profile_frame(profile, (struct frame){address, module, site});
}

frame_id script_place_frame(struct profile *profile, frame_id frame, string_id file, uint32_t line)
{
    struct frame placed = profile->frames.items[frame];
    struct site site = profile->sites.items[placed.site];
    site.file = file;
    site.line = line;
    placed.site = profile_site(profile, site);
    return profile_frame(profile, placed);
}
