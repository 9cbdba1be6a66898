#include "formats/perf_script_inlines.h"

#include "analyse/names.h"

void script_inlines_deinit(struct script_inlines *inlines)
{
    FOR_EACH (program, &inlines->programs) {
        symbols_destroy(program->symbols);
        image_destroy(program->image);
    }
    vector_deinit(&inlines->programs);
    vector_deinit(&inlines->found[false]);
    vector_deinit(&inlines->found[true]);
    location_deinit(&inlines->location);
}

static const struct script_program *open_program(struct script_inlines *inlines,
                                                 struct profile *profile, module_id id)
{
    vector_extend(&inlines->programs, id + 1);
    struct script_program *program = &inlines->programs.items[id];
    struct module module = profile->modules.items[id];
    const char *path = profile_text(profile, module.path);
    if (!program->was_opened && module.kind == MODULE_USER && *path == '/') {
        OWNED(error) *error = image_open_path(path, &program->image);
        if (error)
            profile_add_note(profile, error->message, "its inlined calls are not shown");
        else
            program->symbols = symbols_create(program->image, NULL);
    }
    program->was_opened = true;
    return program;
}

// Loosely, since perf prints symbols, such as `__GI_read` or `f.part.0`, and without parameters.
static bool is_same_function(const struct profile *profile, struct frame frame, const char *found)
{
    function_id function = profile->sites.items[frame.site].function;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    name_shorten(&name, found, strlen(found));
    const char *printed = function_name(profile, function);
    return profile->functions.items[function].flags & FUNCTION_UNNAMED ||
           strstr(printed, buffer_string(&name)) || strstr(buffer_string(&name), printed);
}

static frame_id look_up(struct script_inlines *inlines, struct profile *profile, frame_id id,
                        bool is_caller)
{
    struct frame frame = profile->frames.items[id];
    const struct script_program *program = open_program(inlines, profile, frame.module);
    if (!program->symbols)
        return id;
    uint64_t address; // perf prints an offset in the file; its old versions, an address
    if (!image_address_of_offset(program->image, frame.address, &address))
        address = frame.address;
    struct location *location = &inlines->location;
    symbols_locate(program->symbols, address - is_caller, location);
    if (!location->calls.count ||
        !is_same_function(profile, frame, location->calls.items[0].function))
        return id;
    frame.site = location_site(location, profile, frame.module);
    return profile_frame(profile, frame);
}

// Those that perf itself printed as `(inlined)` have no module, and the address of their caller.
static bool is_inlined_into(const struct profile *profile, frame_id inner, frame_id outer)
{
    const struct frame *frames = profile->frames.items;
    return !frames[inner].module && frames[inner].address == frames[outer].address;
}

void script_inlines_find(struct script_inlines *inlines, struct profile *profile,
                         struct stack_path *path)
{
    size_t kept = 0;
    bool is_caller = false;
    FOR_EACH (frame, &path->frames) {
        vector_extend(&inlines->found[is_caller], *frame + 1);
        frame_id *found = &inlines->found[is_caller].items[*frame];
        *found = *found ?: look_up(inlines, profile, *frame, is_caller);
        while (*found != *frame && kept &&
               is_inlined_into(profile, path->frames.items[kept - 1], *frame))
            kept--;
        module_id module = profile->frames.items[*frame].module;
        is_caller |= module && profile->modules.items[module].kind != MODULE_KERNEL;
        path->frames.items[kept++] = *found;
    }
    path->frames.count = kept;
}
