#include "present/flame/colours.h"

#include <math.h>

#include "base/clock.h"
#include "present/flame/palettes.h"
#include "present/flame/side_file.h"

// Colours that stay the same from one graph to the next.
struct palette_file {
    struct string_table names;
    VECTOR(uint32_t) colours; // by name
};

void flame_colours_deinit(struct flame_colours *colours)
{
    vector_deinit(&colours->fills);
    vector_deinit(&colours->legend);
}

static void palette_file_deinit(struct palette_file *file)
{
    string_table_deinit(&file->names);
    vector_deinit(&file->colours);
}

// The colour that the name has already, or else the one offered.
static uint32_t remember(struct palette_file *file, struct interned_string name, uint32_t offered)
{
    uint32_t index = string_table_intern(&file->names, name.text, name.length);
    if (index == file->colours.count)
        vector_push(&file->colours, offered);
    return file->colours.items[index];
}

static struct error *read_palette_line(void *file, char *line)
{
    const char *arrow = strrchr(line, '>');
    uint32_t colour;
    if (!arrow || arrow == line || arrow[-1] != '-' || !palette_parse_colour(arrow + 1, &colour))
        return error_create("expected NAME->rgb(R,G,B)");
    remember(file, (struct interned_string){line, arrow - 1 - line}, colour);
    return NULL;
}

static struct error *write_palette_file(const struct palette_file *file, const char *path)
{
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    for (size_t i = 0; i < file->colours.count; i++) {
        uint32_t colour = file->colours.items[i];
        buffer_format(&output.text, "%s->rgb(%u,%u,%u)\n", file->names.items[i].text, colour >> 16,
                      colour >> 8 & 0xff, colour & 0xff);
    }
    return output_finish(&output);
}

static struct error *apply_palette_file(struct flame_colours *colours,
                                        const struct flame_layout *layout, const char *path)
{
    CLEANUP(palette_file_deinit) struct palette_file file = {0};
    if (access(path, F_OK) == 0)
        TRY(side_file_read(path, read_palette_line, &file));
    uint32_t *fill = colours->fills.items;
    FOR_EACH (box, &layout->boxes) {
        *fill = remember(&file, layout->texts.items[box->text], *fill);
        fill++;
    }
    colours->legend.count = 0;
    return write_palette_file(&file, path);
}

struct flame_name flame_name_of(struct interned_string label)
{
    const char *end = label.text + label.length;
    if (label.length > 4 && end[-4] == '_' && end[-3] == '[' && end[-1] == ']' &&
        strchr("kjiw", end[-2]))
        return (struct flame_name){label.text, label.length - 4, end[-2]};
    return (struct flame_name){label.text, label.length};
}

static double unit_hash(const char *text, size_t length, uint64_t seed)
{
    return (uint32_t)hash_mix(table_hash(text, length) ^ seed) * 0x1p-32;
}

// Names that start alike, after any module`, get shades that are alike.
static double shade_by_start(struct flame_name name)
{
    const char *tick = memchr(name.text, '`', name.length), *start = tick ? tick + 1 : name.text;
    size_t length = name.text + name.length - start;
    return 0.8 * unit_hash(start, MIN(length, 3), 0) + 0.2 * unit_hash(start, MIN(length, 6), 0);
}

static enum code_kind kind_of(const struct flame_box *box, struct flame_name name)
{
    return name.mark == 'k' ? CODE_KERNEL : name.mark == 'j' ? CODE_GENERATED : box->kind;
}

static void add_kinds_to_legend(struct flame_colours *colours, const bool *is_present)
{
    static const char *const meanings[CODE_KINDS] = {
        [CODE_PROGRAM] = "program", [CODE_LIBRARY] = "library", [CODE_KERNEL] = "kernel",
        [CODE_GENERATED] = "JIT",   [CODE_GPU] = "GPU",
    };
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++)
        if (is_present[kind] && meanings[kind])
            vector_push(
                &colours->legend,
                {meanings[kind], palette_colour(PALETTE_KIND, (struct flame_name){""}, kind, 0.5)});
}

static void colour_by_name(struct flame_colours *colours, const struct flame_layout *layout,
                           enum flame_palette palette, const struct flame_options *options)
{
    uint64_t seed = options->random_colours ? clock_now() : 0;
    bool is_present[CODE_KINDS] = {0};
    FOR_EACH (box, &layout->boxes) {
        struct flame_name name = flame_name_of(layout->texts.items[box->text]);
        double shade = options->hashed_colours ? shade_by_start(name)
                                               : unit_hash(name.text, name.length, seed);
        enum code_kind kind = kind_of(box, name);
        is_present[kind] = true;
        vector_push(&colours->fills, palette_colour(palette, name, kind, shade));
    }
    if (palette == PALETTE_KIND)
        add_kinds_to_legend(colours, is_present);
}

static void colour_by_change(struct flame_colours *colours, const struct flame_layout *layout,
                             const struct flame_subject *subject, double sign)
{
    AUTO_VECTOR(double) changes = {0};
    double largest = 1;
    FOR_EACH (box, &layout->boxes) {
        double change = (double)flame_box_change(box);
        if (change && subject->is_noise &&
            subject->is_noise(subject->context, layout->texts.items[box->text].text))
            change = 0;
        vector_push(&changes, change);
        largest = MAX(largest, fabs(change));
    }
    FOR_EACH (change, &changes)
        vector_push(&colours->fills, palette_change_colour(sign * *change / largest));
    vector_push(&colours->legend, {"own cost grew", palette_change_colour(sign)});
    vector_push(&colours->legend, {"shrank", palette_change_colour(-sign)});
    vector_push(&colours->legend,
                {subject->is_noise ? "within noise" : "unchanged", palette_change_colour(0)});
}

struct error *flame_colour(struct flame_colours *colours, const struct flame_layout *layout,
                           const struct flame_subject *subject, const struct flame_options *options)
{
    enum flame_palette palette = options->palette;
    if (palette == PALETTE_AUTO)
        palette = subject->source.profile->modules.count > 1 ? PALETTE_KIND : PALETTE_HOT;
    TRY(palette_background(options->background, palette, &colours->background));
    if (layout->is_comparison) {
        colour_by_change(colours, layout, subject, options->negates ? -1 : 1);
        return NULL;
    }
    colour_by_name(colours, layout, palette, options);
    return options->palette_path ? apply_palette_file(colours, layout, options->palette_path)
                                 : NULL;
}
