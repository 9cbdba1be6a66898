// Checks the options, fills in their defaults, and has a graph laid out, coloured and drawn.
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "analyse/names.h"
#include "present/flame/picture.h"
#include "present/units.h"

#define DEFAULT_WIDTH 1200
#define DEFAULT_MIN_PIXELS 0.1

static void picture_deinit(struct flame_picture *picture)
{
    flame_layout_deinit(&picture->layout);
    flame_colours_deinit(&picture->colours);
    flame_attributes_deinit(&picture->attributes);
}

static struct error *check_range(const char *flag, double value, double least, double most)
{
    if (value >= least && value <= most)
        return NULL;
    return error_create("--%s takes a number from %g to %g, not %g", flag, least, most, value);
}

// The picture is in ASCII unless it is in UTF-8, so any encoding that includes ASCII will do.
static struct error *check_encoding(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (*name >= 'A' && !name[strspn(name, allowed)] && !strcasestr(name, "UTF-16") &&
        !strcasestr(name, "UTF-32"))
        return NULL;
    return error_create("--encoding takes one that includes ASCII, such as UTF-8, not '%s'", name);
}

static struct error *check_options(const struct flame_options *options)
{
    TRY(check_range("width", options->width, 3 * FLAME_MARGIN, 1e6));
    TRY(check_range("height", options->row_height, 1, 1000));
    TRY(check_range("fontsize", options->font_size, 1, 1000));
    TRY(check_range("fontwidth", options->font_width, 0.01, 10));
    TRY(check_range("factor", options->factor, 1e-18, 1e18));
    TRY(check_range("total", options->total, 0, 9e18));
    if (options->is_chart && options->shows_vanished)
        return error_create("--vanished has no place in a --flamechart; give one of them");
    return check_encoding(options->encoding);
}

static const char *default_title(const struct flame_subject *subject,
                                 const struct flame_options *options)
{
    if (subject->baseline.profile && options->shows_vanished)
        return "Differential Flame Graph";
    return options->is_chart ? "Flame Chart" : options->inverted ? "Icicle Graph" : "Flame Graph";
}

static void fill_in_defaults(struct flame_picture *picture, const struct flame_subject *subject)
{
    struct flame_options *options = &picture->options;
    picture->fills_window = !options->width;
    picture->follows_theme = !options->background;
    picture->is_ascii = options->encoding && strcasecmp(options->encoding, "UTF-8") != 0;
    options->width = options->width ?: DEFAULT_WIDTH;
    options->title = options->title ?: default_title(subject, options);
    options->encoding = options->encoding ?: "UTF-8";
    options->name_type = options->name_type ?: "Function:";
    options->font = options->font ?: "Verdana, 'DejaVu Sans', sans-serif";
}

static struct flame_unit unit_of(const struct fold_source *source,
                                 const struct flame_options *options)
{
    const struct profile *profile = source->profile;
    struct metric metric = profile->metrics.items[source->metric];
    return (struct flame_unit){
        .scale = options->count_name ? UNIT_COUNT : metric.unit,
        .name = options->count_name ?: profile_text(profile, metric.unit_name ?: metric.name),
        .factor = metric_real(profile, source->metric, 1) * options->factor,
        .decimals = (int)MIN(metric.decimals, 9),
    };
}

static struct error *choose_limits(const struct flame_picture *picture,
                                   const struct fold_source *source, struct flame_limits *limits)
{
    const struct flame_options *options = &picture->options;
    double least = DEFAULT_MIN_PIXELS, whole = options->width - 2 * FLAME_MARGIN;
    if (options->min_width) {
        char *end;
        least = strtod(options->min_width, &end);
        if (end == options->min_width || !(least >= 0) || (*end && strcmp(end, "%") != 0))
            return error_create("--minwidth takes pixels, or a share such as 0.5%%, not '%s'",
                                options->min_width);
        whole = *end ? 100 : whole;
    }
    double total = options->total / metric_real(source->profile, source->metric, 1);
    *limits = (struct flame_limits){
        .total = llround(fmin(total, 9e18)),
        .least_share = least / whole,
        // The script could not give a frame that it adds its attributes.
        .keeps_detail = !options->min_width && !options->attributes_path,
    };
    return NULL;
}

static struct error *check_weights(const struct fold_source *source)
{
    for (size_t row = 0; source->profile && row < source->weights->rows.count; row++)
        if (weights_get(source->weights, source->metric, row) < 0)
            return error_create("it has negative weights, which a flame graph cannot show");
    return NULL;
}

static struct error *lay_out(struct flame_picture *picture, const struct flame_subject *subject)
{
    struct flame_limits limits = {0};
    TRY(choose_limits(picture, &subject->source, &limits));
    TRY(check_weights(&subject->source));
    TRY(check_weights(&subject->baseline));
    __auto_type arrange = picture->options.is_chart ? flame_lay_out_chart : flame_lay_out_graph;
    TRY(arrange(&picture->layout, subject, &picture->options, limits));
    if (picture->layout.extent)
        return NULL;
    struct error *error = error_create("there are no samples to draw");
    error->code = ENODATA;
    return error;
}

static void add_marked_share(struct buffer *into, const struct fold_source *source,
                             const char *marker, const char *meaning)
{
    AUTO_FREE bool *is_marked = stacks_under_marker(source->profile, marker);
    int64_t marked = 0;
    for (size_t row = 0; is_marked && row < source->weights->rows.count; row++)
        if (is_marked[source->weights->rows.items[row].stack])
            marked += weights_get(source->weights, source->metric, row);
    if (!marked)
        return;
    buffer_add_string(into, " \u00b7 ");
    units_share(into, share_of(marked, weights_total(source->weights, source->metric)));
    buffer_format(into, " %s", meaning);
}

// What a recording says of itself; NULL for one that does not name its command.
static const char *summarise(struct buffer *into, const struct fold_source *source)
{
    const struct profile *profile = source->profile;
    const char *command = profile_get_text(profile, PROPERTY_COMMAND);
    if (!*command)
        return NULL;
    buffer_format(into, "%s: ", profile_text(profile, profile->metrics.items[source->metric].name));
    units_value(into, profile, source->metric, weights_total(source->weights, source->metric));
    add_marked_share(into, source, MARKER_TRUNCATED, "truncated");
    add_marked_share(into, source, MARKER_UNSAMPLED, "unsampled");
    if (source->weights->columns.items[source->metric].idle)
        buffer_add_string(into, " \u00b7 idle time left out");
    buffer_format(into, " \u00b7 %s", command);
    return buffer_string(into);
}

struct error *flame_write(const struct flame_subject *subject, const struct flame_options *options,
                          struct output *output)
{
    CLEANUP(picture_deinit) struct flame_picture picture = {*options, .output = output};
    fill_in_defaults(&picture, subject);
    TRY(check_options(&picture.options));
    if (options->attributes_path)
        TRY(flame_attributes_read(&picture.attributes, options->attributes_path));
    picture.unit = unit_of(&subject->source, options);
    TRY(lay_out(&picture, subject));
    TRY(flame_colour(&picture.colours, &picture.layout, subject, options));
    CLEANUP(buffer_deinit) struct buffer summary = {0};
    picture.options.subtitle = options->subtitle ?: summarise(&summary, &subject->source);
    flame_draw(&picture);
    return NULL;
}

struct error *flame_write_default(struct profile *profile, struct output *output)
{
    struct selection selection = {.metric = profile_default_metric(profile), .idle_apart = true};
    CLEANUP(weights_deinit) struct weights weights = {0};
    TRY(weights_sum(&weights, profile, &selection));
    return flame_write(&(struct flame_subject){{profile, &weights, selection.metric}},
                       &(struct flame_options)FLAME_DEFAULTS, output);
}

struct error *flame_write_difference(const struct flame_subject *subject, const char *subtitle,
                                     struct output *output)
{
    struct flame_options options = FLAME_DEFAULTS;
    options.subtitle = subtitle;
    options.shows_vanished = true;
    return flame_write(subject, &options, output);
}
