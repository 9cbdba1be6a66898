// The SVG around the frames: its heading, its legend, its style and its script.
#include "base/text.h"
#include "present/flame/picture.h"

#define HEADING_HEIGHT 44
#define HEADING_LINE_HEIGHT 18
#define FOOT_HEIGHT 36 // the script shows the frame under the pointer there

// The text from `start` on is valid UTF-8.
static void spell_by_numbers(struct buffer *text, size_t start)
{
    AUTO_FREE char *utf8 = string_copy(buffer_string(text) + start);
    text->count = start;
    for (const uint8_t *at = (const uint8_t *)utf8; *at;) {
        if (*at < 0x80) {
            buffer_add_byte(text, *at++);
            continue;
        }
        uint32_t character = *at & (*at >= 0xf0 ? 0x07 : *at >= 0xe0 ? 0x0f : 0x1f);
        while ((*++at & 0xc0) == 0x80)
            character = character << 6 | (*at & 0x3f);
        buffer_format(text, "&#%u;", character);
    }
}

void flame_add_text(const struct flame_picture *picture, const char *text, size_t length)
{
    size_t start = picture->output->text.count;
    text_escape(&picture->output->text, text, length, TEXT_MARKUP);
    if (picture->is_ascii)
        spell_by_numbers(&picture->output->text, start);
}

void flame_add_attribute(const struct flame_picture *picture, const char *key, const char *value)
{
    buffer_format(&picture->output->text, " %s=\"", key);
    flame_add_text(picture, value, strlen(value));
    buffer_add_byte(&picture->output->text, '"');
}

void flame_add_colour(struct buffer *into, uint32_t colour)
{
    buffer_add_string(into, "rgb(");
    for (int shift = 16; shift >= 0; shift -= 8) {
        buffer_add_decimal(into, colour >> shift & 0xff);
        buffer_add_byte(into, shift ? ',' : ')');
    }
}

static double heading_height(const struct flame_picture *picture)
{
    return HEADING_HEIGHT + HEADING_LINE_HEIGHT * ((picture->options.subtitle != NULL) +
                                                   (picture->colours.legend.count > 0));
}

static void measure(struct flame_picture *picture)
{
    uint32_t deepest = 0;
    FOR_EACH (box, &picture->layout.boxes)
        if (flame_box_is_drawn(&picture->layout, box))
            deepest = MAX(deepest, box->depth);
    double row_height = picture->options.row_height, top = heading_height(picture);
    picture->root_top = picture->options.inverted ? top : top + deepest * row_height;
    picture->height = top + (deepest + 1) * row_height + FOOT_HEIGHT;
}

// A comment may not hold two hyphens in a row.
static void write_notes(const struct flame_picture *picture)
{
    struct buffer *text = &picture->output->text;
    buffer_add_string(text, "<!-- NOTES: ");
    const char *rest = picture->options.notes;
    for (const char *pair; (pair = strstr(rest, "--")); rest = pair + 1) {
        flame_add_text(picture, rest, pair - rest);
        buffer_add_string(text, "- ");
    }
    flame_add_text(picture, rest, strlen(rest));
    buffer_add_string(text, " -->\n");
}

static void write_opening(const struct flame_picture *picture)
{
    const struct flame_options *options = &picture->options;
    struct buffer *text = &picture->output->text;
    buffer_format(text,
                  "<?xml version=\"1.0\" encoding=\"%s\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.10g\" height=\"%.10g\" "
                  "viewBox=\"0 0 %.10g %.10g\"%s style=\"--backdrop:#%06x\"",
                  options->encoding, options->width, picture->height, options->width,
                  picture->height, picture->follows_theme ? " class=\"themed\"" : "",
                  picture->colours.background);
    flame_add_attribute(picture, "font-family", options->font);
    buffer_add_string(text, ">\n");
    if (options->notes)
        write_notes(picture);
    buffer_format(text,
                  "<style><![CDATA[\n%s]]></style>\n"
                  "<rect id=\"background\" width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>\n",
                  flame_style, picture->colours.background);
}

static bool has_dark_background(const struct flame_picture *picture)
{
    uint32_t colour = picture->colours.background;
    return 3 * (colour >> 16) + 6 * (colour >> 8 & 0xff) + (colour & 0xff) < 10 * 128;
}

static void open_line(const struct flame_picture *picture, const char *id, int baseline)
{
    static const char *const inks[2][2] = {{"#687080", "#20242c"}, {"#c4c9d3", "#f2f3f5"}};
    bool is_title = strcmp(id, "title") == 0;
    buffer_format(&picture->output->text, "<text id=\"%s\" x=\"%d\" y=\"%d\" fill=\"%s\" %s>", id,
                  FLAME_MARGIN, baseline, inks[has_dark_background(picture)][is_title],
                  is_title ? "font-size=\"17\" font-weight=\"600\"" : "font-size=\"12\"");
}

static void write_line(const struct flame_picture *picture, const char *id, int baseline,
                       const char *words)
{
    open_line(picture, id, baseline);
    flame_add_text(picture, words, strlen(words));
    buffer_add_string(&picture->output->text, "</text>\n");
}

static void write_legend(const struct flame_picture *picture, int baseline)
{
    struct buffer *text = &picture->output->text;
    open_line(picture, "legend", baseline);
    FOR_EACH (entry, &picture->colours.legend)
        buffer_format(text, "<tspan dx=\"%d\" fill=\"#%06x\">&#9632;</tspan> %s",
                      entry == picture->colours.legend.items ? 0 : 14, entry->colour,
                      entry->meaning);
    buffer_add_string(text, "</text>\n");
}

static void write_heading(const struct flame_picture *picture)
{
    int baseline = 28;
    write_line(picture, "title", baseline, picture->options.title);
    baseline += 2;
    if (picture->options.subtitle)
        write_line(picture, "subtitle", baseline += HEADING_LINE_HEIGHT, picture->options.subtitle);
    if (picture->colours.legend.count)
        write_legend(picture, baseline + HEADING_LINE_HEIGHT);
}

// An SVG has no modules, so they become one script, without their imports and exports.
static void add_module(struct buffer *into, const char *source)
{
    for (const char *end; (end = strchr(source, '\n')); source = end + 1) {
        if (text_starts_with(source, "export "))
            source += strlen("export ");
        if (!text_starts_with(source, "import "))
            buffer_add(into, source, end + 1 - source);
    }
}

void flame_draw(struct flame_picture *picture)
{
    measure(picture);
    write_opening(picture);
    write_heading(picture);
    flame_draw_frames(picture);
    struct buffer *text = &picture->output->text;
    buffer_add_string(text, "<script><![CDATA[\n");
    for (const char *const *script = flame_scripts; *script; script++)
        add_module(text, *script);
    buffer_add_string(text, "]]></script>\n</svg>\n");
}
