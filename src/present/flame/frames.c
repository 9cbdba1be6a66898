// Writes the frames twice: as elements, which make the picture, and as rows of numbers, from which
// web/flame/graph.js draws it again for each zoom.
#include <inttypes.h>
#include <math.h>

#include "present/flame/picture.h"
#include "present/units.h"

// As in graph.js.
#define LABEL_INSET 4

static void add_hundredths(struct buffer *into, double value)
{
    int64_t hundredths = llround(fmin(fabs(value) * 100, 0x1p62));
    if (value < 0 && hundredths)
        buffer_add_byte(into, '-');
    buffer_add_decimal(into, hundredths / 100);
    const char fraction[] = {'.', (char)('0' + hundredths / 10 % 10),
                             (char)('0' + hundredths % 10)};
    buffer_add(into, fraction, sizeof fraction);
}

static void add_length(struct buffer *into, const char *opening, double pixels)
{
    buffer_add_string(into, opening);
    add_hundredths(into, pixels);
    while (*vector_last(into) == '0')
        into->count--;
    into->count -= *vector_last(into) == '.';
    buffer_add_byte(into, '"');
}

static void add_count(struct buffer *into, double count, int decimals)
{
    double size = pow(10, decimals), parts = round(count * size);
    if (parts >= 0x1p63) {
        buffer_format(into, "%.6g", count);
        return;
    }
    units_count(into, (int64_t)parts / (int64_t)size);
    CLEANUP(buffer_deinit) struct buffer fraction = {0};
    units_exact(&fraction, (int64_t)parts % (int64_t)size, decimals);
    buffer_add_string(into, buffer_string(&fraction) + strlen("0"));
}

void flame_add_amount(struct buffer *into, const struct flame_unit *unit, int64_t weight)
{
    double value = (double)weight * unit->factor;
    if (unit->scale == UNIT_NANOSECONDS) {
        units_time(into, value);
    } else if (unit->scale == UNIT_BYTES) {
        units_bytes(into, value);
    } else {
        if (unit->factor == 1)
            units_count(into, weight);
        else
            add_count(into, value, unit->decimals);
        buffer_add_byte(into, ' ');
        buffer_add_string(into, unit->name);
    }
}

static void add_percentage(struct buffer *into, const struct flame_layout *layout, int64_t weight)
{
    add_hundredths(into, 100 * share_of(weight, layout->total));
    buffer_add_byte(into, '%');
}

// `name (1,234 samples, 5.67%; +0.89%)`
static void describe(struct buffer *into, const struct flame_picture *picture,
                     const struct flame_box *box, struct flame_name name)
{
    buffer_add(into, name.text, name.length);
    buffer_add_string(into, box->has_vanished ? " (vanished: " : " (");
    flame_add_amount(into, &picture->unit, box->weight);
    buffer_add_string(into, ", ");
    if (box == picture->layout.boxes.items) {
        buffer_add_string(into, "100%)");
        return;
    }
    add_percentage(into, &picture->layout, box->weight);
    if (picture->layout.is_comparison) {
        int64_t change = flame_box_change(box) * (picture->options.negates ? -1 : 1);
        buffer_add_string(into, change > 0 ? "; +" : "; ");
        add_percentage(into, &picture->layout, change);
    }
    buffer_add_byte(into, ')');
}

static double letter_width(const struct flame_options *options)
{
    return options->font_size * options->font_width;
}

// From the top of a frame to the baseline of its label.
static double label_drop(const struct flame_options *options)
{
    return (options->row_height - 1) / 2 + options->font_size * 0.35;
}

// How many bytes the first `count` characters take.
static size_t prefix_size(struct flame_name name, size_t count)
{
    size_t size = 0;
    while (size < name.length && ((name.text[size] & 0xc0) == 0x80 || count--))
        size++;
    return size;
}

static void write_label(const struct flame_picture *picture, struct flame_name name, double left,
                        double top, double width)
{
    double room = floor((width - 1.5 * LABEL_INSET) / letter_width(&picture->options));
    if (room < 3)
        return;
    struct buffer *text = &picture->output->text;
    add_length(text, "<text x=\"", left + LABEL_INSET);
    add_length(text, " y=\"", top + label_drop(&picture->options));
    buffer_add_byte(text, '>');
    bool fits = prefix_size(name, (size_t)room) == name.length;
    flame_add_text(picture, name.text, fits ? name.length : prefix_size(name, (size_t)room - 1));
    buffer_add_string(text, fits ? "</text>" : "..</text>");
}

static void write_shape(const struct flame_picture *picture, const struct flame_box *box,
                        struct flame_name name)
{
    const struct flame_options *options = &picture->options;
    double scale = (options->width - 2 * FLAME_MARGIN) / (double)picture->layout.extent;
    double left = FLAME_MARGIN + (double)box->start * scale, width = (double)box->weight * scale;
    double top =
        picture->root_top + (options->inverted ? 1 : -1) * options->row_height * box->depth;
    struct buffer *text = &picture->output->text;
    add_length(text, "<rect x=\"", left);
    add_length(text, " y=\"", top);
    add_length(text, " width=\"", width);
    add_length(text, " height=\"", MAX(options->row_height - 1, 1));
    buffer_add_string(text, " rx=\"2\" fill=\"");
    flame_add_colour(text, picture->colours.fills.items[box - picture->layout.boxes.items]);
    buffer_add_string(text, "\"/>");
    write_label(picture, name, left, top, width);
}

static void open_decorated(const struct flame_picture *picture,
                           const struct flame_decoration *decoration)
{
    struct buffer *text = &picture->output->text;
    if (decoration->is_link) {
        buffer_add_string(text, "<a");
        FOR_EACH (attribute, &decoration->of_link)
            flame_add_attribute(picture, attribute->key, attribute->value);
        buffer_add_byte(text, '>');
    }
    buffer_add_string(text, "<g");
    FOR_EACH (attribute, &decoration->of_group)
        flame_add_attribute(picture, attribute->key, attribute->value);
    buffer_add_string(text, decoration->title ? "><title data-custom=\"\">" : "><title>");
}

static void write_element(const struct flame_picture *picture, const struct flame_box *box,
                          struct buffer *title)
{
    struct buffer *text = &picture->output->text;
    struct interned_string label = picture->layout.texts.items[box->text];
    struct flame_name name = flame_name_of(label);
    const struct flame_decoration *decoration =
        flame_attributes_find(&picture->attributes, label.text, label.length);
    if (decoration)
        open_decorated(picture, decoration);
    else
        buffer_add_string(text, "<g><title>");
    title->count = 0;
    if (decoration && decoration->title)
        buffer_add_string(title, decoration->title);
    else
        describe(title, picture, box, name);
    flame_add_text(picture, buffer_string(title), title->count);
    buffer_add_string(text, "</title>");
    write_shape(picture, box, name);
    buffer_add_string(text, decoration && decoration->is_link ? "</g></a>\n" : "</g>\n");
}

static void add_flag(struct buffer *into, const char *name, bool is_set)
{
    if (is_set)
        buffer_format(into, " data-%s=\"\"", name);
}

static void write_settings(const struct flame_picture *picture)
{
    const struct flame_options *options = &picture->options;
    const struct flame_unit *unit = &picture->unit;
    struct buffer *text = &picture->output->text;
    buffer_format(text,
                  " data-margin=\"%d\" data-root-top=\"%.10g\" data-row-height=\"%g\""
                  " data-label-drop=\"%g\" data-letter-width=\"%g\" data-total=\"%" PRId64 "\""
                  " data-extent=\"%" PRId64 "\" data-factor=\"%.17g\" data-decimals=\"%d\"",
                  FLAME_MARGIN, picture->root_top, options->row_height, label_drop(options),
                  letter_width(options), picture->layout.total, picture->layout.extent,
                  unit->factor, unit->decimals);
    flame_add_attribute(picture, "data-unit", unit->name);
    flame_add_attribute(picture, "data-name-type", options->name_type);
    add_flag(text, "is-time", unit->scale == UNIT_NANOSECONDS);
    add_flag(text, "is-size", unit->scale == UNIT_BYTES);
    add_flag(text, "grows-down", options->inverted);
    add_flag(text, "negates", options->negates);
    add_flag(text, "fills-window", picture->fills_window);
    add_flag(text, "is-partial", picture->layout.is_partial);
}

// Returns, by label, its place in the list plus one. The caller frees that.
static uint32_t *write_names(const struct flame_picture *picture)
{
    uint32_t *places = NEW_ARRAY(uint32_t, picture->layout.texts.count), count = 0;
    FOR_EACH (box, &picture->layout.boxes) {
        if (places[box->text])
            continue;
        places[box->text] = ++count;
        struct flame_name name = flame_name_of(picture->layout.texts.items[box->text]);
        flame_add_text(picture, name.text, name.length);
        buffer_add_byte(&picture->output->text, '\n');
        output_drain(picture->output);
    }
    return places;
}

static void write_rows(const struct flame_picture *picture, const uint32_t *name_places)
{
    const struct flame_layout *layout = &picture->layout;
    struct buffer *text = &picture->output->text;
    AUTO_VECTOR(int64_t) free_from = {0}; // by depth: where a box starts if it leaves no gap
    const uint32_t *fill = picture->colours.fills.items;
    FOR_EACH (box, &layout->boxes) {
        vector_extend(&free_from, box->depth + 2);
        const int64_t columns[] = {name_places[box->text] - 1,
                                   box->depth,
                                   box->start - free_from.items[box->depth],
                                   box->weight,
                                   box->self,
                                   *fill++,
                                   flame_box_is_drawn(layout, box),
                                   box->baseline,
                                   box->baseline_self};
        for (size_t i = 0; i < ARRAY_LENGTH(columns) - (layout->is_comparison ? 0 : 2); i++) {
            buffer_add_decimal(text, columns[i]);
            buffer_add_byte(text, ' ');
        }
        *vector_last(text) = '\n';
        free_from.items[box->depth] = box->start + box->weight;
        free_from.items[box->depth + 1] = box->start;
        output_drain(picture->output);
    }
}

void flame_draw_frames(const struct flame_picture *picture)
{
    struct buffer *text = &picture->output->text;
    buffer_format(text, "<g id=\"frames\" font-size=\"%g\" fill=\"#1b1d22\"",
                  picture->options.font_size);
    write_settings(picture);
    buffer_add_string(text, ">\n");
    CLEANUP(buffer_deinit) struct buffer title = {0};
    FOR_EACH (box, &picture->layout.boxes) {
        if (flame_box_is_drawn(&picture->layout, box))
            write_element(picture, box, &title);
        output_drain(picture->output);
    }
    buffer_add_string(text, "</g>\n<metadata id=\"names\">");
    AUTO_FREE uint32_t *name_places = write_names(picture);
    buffer_add_string(text, "</metadata>\n<metadata id=\"rows\">");
    write_rows(picture, name_places);
    buffer_add_string(text, "</metadata>\n");
}
