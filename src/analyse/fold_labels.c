#include "analyse/fold_labels.h"

#include <inttypes.h>

#include "analyse/names.h"
#include "base/text.h"

void fold_labeller_deinit(struct fold_labeller *labeller)
{
    vector_deinit(&labeller->labels);
    vector_deinit(&labeller->spans[0]);
    vector_deinit(&labeller->spans[1]);
    buffer_deinit(&labeller->name);
    buffer_deinit(&labeller->escaped);
}

static void replace(struct buffer *text, uint8_t unwanted, uint8_t wanted)
{
    FOR_EACH (byte, text)
        if (*byte == unwanted)
            *byte = wanted;
}

// Empties `name`.
static struct fold_label finish_label(struct fold_labeller *labeller, enum code_kind kind)
{
    struct buffer *text = &labeller->escaped;
    text->count = 0;
    text_escape(text, buffer_string(&labeller->name), labeller->name.count, TEXT_PLAIN);
    replace(text, ';', ':');
    labeller->name.count = 0;
    return (struct fold_label){
        string_table_intern(labeller->texts, buffer_string(text), text->count), kind};
}

static void add_ids(struct fold_labeller *labeller, track_id id)
{
    const struct track *tracks = labeller->profile->tracks.items;
    track_id process = id;
    while (process && tracks[process].kind != TRACK_PROCESS)
        process = tracks[process].parent;
    if (process)
        buffer_format(&labeller->name, "-%d", (int)tracks[process].number);
    else
        buffer_add_string(&labeller->name, "-?");
    if (labeller->naming.tid)
        buffer_format(&labeller->name, "/%d", (int)tracks[id].number);
}

struct fold_thread fold_label_thread(struct fold_labeller *labeller, track_id track)
{
    const char *name = track_name(labeller->profile, track);
    if (*name == '#') // the line would be read as a comment
        buffer_format(&labeller->name, "\\x23%s", name + 1);
    else
        buffer_add_string(&labeller->name, *name ? name : "[unknown]");
    replace(&labeller->name, ' ', '_');
    if (labeller->naming.pid || labeller->naming.tid)
        add_ids(labeller, track);
    return (struct fold_thread){finish_label(labeller, CODE_THREAD),
                                labeller->naming.style == FOLD_SCRIPT &&
                                    text_starts_with(name, "java")};
}

// The script cuts a name at its first parenthesis. That is right where parameters start there and
// no name follows them, and for a JIT's names, in which anything may follow.
static void cut_as_script(struct buffer *into, const char *name, bool is_generated)
{
    size_t kept = strcspn(name, "(");
    if (is_generated && kept) {
        buffer_add(into, name, kept);
        return;
    }
    name_shorten(into, name, strlen(name));
    const char *shortened = buffer_string(into);
    for (kept = 0; name[kept] && name[kept] == shortened[kept];)
        kept++;
    if (!text_starts_with(shortened + kept, "::"))
        into->count = kept;
}

static void add_script_name(struct buffer *into, const char *name, bool is_generated, bool is_java)
{
    cut_as_script(into, name, is_generated);
    const char *text = buffer_string(into);
    size_t kept = 0;
    for (size_t i = is_java && *text == 'L' && strchr(text, '/'); i < into->count; i++)
        if (text[i] != '"' && text[i] != '\'')
            into->items[kept++] = text[i];
    into->count = kept;
}

static enum code_kind kind_of(const struct profile *profile, struct function function)
{
    static const enum code_kind kinds[] = {[MODULE_KERNEL] = CODE_KERNEL,
                                           [MODULE_GENERATED] = CODE_GENERATED,
                                           [MODULE_GPU] = CODE_GPU};
    if (function.flags && !function.module)
        return CODE_UNKNOWN;
    uint32_t kind = profile->modules.items[function.module].kind;
    if (kind != MODULE_USER)
        return kinds[kind];
    const char *name = module_name(profile, function.module);
    return *name == '[' || text_ends_with(name, ".so") || strstr(name, ".so.") ? CODE_LIBRARY
                                                                               : CODE_PROGRAM;
}

static void add_name(struct fold_labeller *labeller, function_id function, enum code_kind kind,
                     bool is_java)
{
    const char *name = function_name(labeller->profile, function);
    if (labeller->naming.style == FOLD_SCRIPT)
        add_script_name(&labeller->name, name, kind == CODE_GENERATED, is_java);
    else if (labeller->naming.style == FOLD_SHORT)
        name_shorten(&labeller->name, name, strlen(name));
    if (!labeller->name.count)
        buffer_add_string(&labeller->name, *name ? name : "[unknown]");
}

static void add_address(struct fold_labeller *labeller, struct frame frame)
{
    const char *module = frame.module ? module_name(labeller->profile, frame.module) : "unknown";
    buffer_format(&labeller->name, "[%s <%" PRIx64 ">]", module, frame.address);
}

static void add_line(struct fold_labeller *labeller, struct site site)
{
    const char *file = profile_text(labeller->profile, site.file);
    if (*file)
        buffer_format(&labeller->name, ":%s",
                      labeller->naming.base_names ? path_base_name(file) : file);
    if (*file && site.line)
        buffer_format(&labeller->name, ":%" PRIu32, site.line);
}

static const char *suffix_of(const struct fold_labeller *labeller, struct site site,
                             enum code_kind kind)
{
    const struct profile *profile = labeller->profile;
    bool is_kernel = kind == CODE_KERNEL;
    if (labeller->naming.style == FOLD_SCRIPT) {
        if (site.caller && kind == CODE_GENERATED)
            return "_[i]";
        module_id module = profile->functions.items[site.function].module;
        const char *path = profile_text(profile, profile->modules.items[module].path);
        is_kernel = (*path == '[' || text_ends_with(path, "vmlinux")) && !strstr(path, "unknown");
    }
    if (is_kernel && labeller->naming.kernel)
        return "_[k]";
    return kind == CODE_GENERATED && labeller->naming.jit ? "_[j]" : "";
}

static struct fold_label label_site(struct fold_labeller *labeller, struct frame frame,
                                    struct site site, bool is_java)
{
    struct function function = labeller->profile->functions.items[site.function];
    enum code_kind kind = kind_of(labeller->profile, function);
    bool is_an_address = text_starts_with(function_name(labeller->profile, site.function), "0x");
    if (labeller->naming.addresses && function.flags & FUNCTION_UNNAMED && !is_an_address)
        add_address(labeller, frame);
    else
        add_name(labeller, site.function, kind, is_java);
    if (labeller->naming.lines)
        add_line(labeller, site);
    buffer_add_string(&labeller->name, suffix_of(labeller, site, kind));
    return finish_label(labeller, kind);
}

static struct fold_span add_labels(struct fold_labeller *labeller, struct frame frame, bool is_java)
{
    const struct site *sites = labeller->profile->sites.items;
    struct fold_span span = {labeller->labels.count, 1};
    for (site_id site = frame.site; (site = sites[site].caller);)
        span.count++;
    vector_extend(&labeller->labels, span.first + span.count);
    site_id site = frame.site;
    for (uint32_t i = span.count; i--; site = sites[site].caller)
        labeller->labels.items[span.first + i] = label_site(labeller, frame, sites[site], is_java);
    return span;
}

struct fold_span fold_label_frame(struct fold_labeller *labeller, frame_id id, bool is_java)
{
    struct frame frame = labeller->profile->frames.items[id];
    uint32_t key = labeller->naming.addresses ? id : frame.site;
    vector_extend(&labeller->spans[is_java], key + 1);
    struct fold_span *span = &labeller->spans[is_java].items[key];
    if (!span->count)
        *span = add_labels(labeller, frame, is_java);
    return *span;
}
