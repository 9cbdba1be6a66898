// The roofline as SVG. Both axes are logarithmic, so the roof of a level of memory is a slope.
#include <math.h>

#include "analyse/names.h"
#include "base/text.h"
#include "present/roofline.h"
#include "present/terminal.h"
#include "present/units.h"

#define WIDTH 1040
#define HEIGHT 560
#define LEFT 64.0
#define RIGHT 740.0
#define TOP 44.0
#define BOTTOM 510.0
#define LEGEND_ROW 36
#define MOST_POINTS 13
#define WIDEST_NAME 34
#define WIDEST_TITLE 110

static const char style[] =
    "svg{--paper:#fff;--ink:#1b1f27;--muted:#626a78;--grid:#e6e9ee;--L1:#1a7f5a;--L2:#1a67c0;"
    "--LL:#8a4fc7;--memory:#c4481c;--compute:#1b1f27;font:12px system-ui,sans-serif}"
    "@media(prefers-color-scheme:dark){svg{--paper:#15171c;--ink:#eceef2;--muted:#98a0ae;"
    "--grid:#2b2f38;--L1:#5fd0a5;--L2:#7db8ff;--LL:#c9a2f5;--memory:#ff9a75;--compute:#eceef2}}"
    "rect{fill:var(--paper)}text{fill:var(--ink)}.muted{fill:var(--muted)}"
    ".grid{stroke:var(--grid)}.roof{stroke:var(--of);stroke-width:2}"
    ".lesser,.gap{stroke:var(--of);stroke-dasharray:4 3}.label{fill:var(--of)}"
    "circle{fill:var(--of);stroke:var(--paper);stroke-width:1.5}"
    ".number{fill:var(--paper);font-size:11px;font-weight:600;text-anchor:middle}";

// In powers of ten.
struct axis {
    double low, high;
};

struct plot {
    struct buffer *svg;
    const struct profile *profile;
    const double *rates;
    double summit; // the highest roof
    struct axis intensity, rate;
    struct {
        size_t count;
        struct roofline_point items[MOST_POINTS];
    } points;
};

static void widen(struct axis *axis, double value)
{
    axis->low = fmin(axis->low, floor(log10(value) - 0.1));
    axis->high = fmax(axis->high, ceil(log10(value) + 0.1));
}

static double place(struct axis axis, double value, double start, double end)
{
    return start + (end - start) * (log10(value) - axis.low) / (axis.high - axis.low);
}

static double x_of(const struct plot *plot, double intensity)
{
    return place(plot->intensity, intensity, LEFT, RIGHT);
}

static double y_of(const struct plot *plot, double rate)
{
    return place(plot->rate, rate, BOTTOM, TOP);
}

static double flop_rate(const struct roofline_point *point)
{
    return point_rate(point, point->flops) * 1e9;
}

// A function that touches no memory has an intensity without end.
static double drawn_intensity(const struct roofline_point *point)
{
    return fmin(point_intensity(point), 64);
}

static void add_line(struct plot *plot, const char *class, double x1, double y1, double x2,
                     double y2)
{
    buffer_format(plot->svg, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, x1, y1, x2,
                  y2);
}

static void add_text(struct plot *plot, const char *attributes, double x, double y,
                     const char *text, size_t widest)
{
    CLEANUP(buffer_deinit) struct buffer plain = {0};
    CLEANUP(buffer_deinit) struct buffer fitted = {0};
    text_escape(&plain, text, strlen(text), TEXT_PLAIN);
    terminal_fit(&fitted, buffer_string(&plain), plain.count, widest);
    buffer_format(plot->svg, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    text_escape(plot->svg, buffer_string(&fitted), fitted.count, TEXT_MARKUP);
    buffer_add_string(plot->svg, "</text>");
}

static void begin_group(struct plot *plot, enum roof roof)
{
    buffer_format(plot->svg, "<g style=\"--of:var(--%s)\">", roof_name(MIN(roof, ROOF_COMPUTE)));
}

static void end_group(struct plot *plot)
{
    buffer_add_string(plot->svg, "</g>\n");
}

static void add_axes(struct plot *plot)
{
    static const char centred[] = "class=\"muted\" text-anchor=\"middle\"";
    for (int power = (int)plot->intensity.low; power <= plot->intensity.high; power++) {
        double x = x_of(plot, pow(10, power));
        AUTO_FREE char *text = string_format("%g", pow(10, power));
        add_line(plot, "grid", x, TOP, x, BOTTOM);
        add_text(plot, centred, x, BOTTOM + 17, text, SIZE_MAX);
    }
    for (int power = (int)plot->rate.low; power <= plot->rate.high; power++) {
        double y = y_of(plot, pow(10, power));
        AUTO_FREE char *text = string_format("%g", pow(10, power - 9));
        add_line(plot, "grid", LEFT, y, RIGHT, y);
        add_text(plot, "class=\"muted\" text-anchor=\"end\"", LEFT - 6, y + 4, text, SIZE_MAX);
    }
    add_text(plot, centred, (LEFT + RIGHT) / 2, BOTTOM + 38,
             "FLOPs per byte, from the level of the same colour", SIZE_MAX);
    add_text(plot, "class=\"muted\" text-anchor=\"middle\" transform=\"rotate(-90)\"",
             -(TOP + BOTTOM) / 2, 16, "GFLOP/s", SIZE_MAX);
}

static void add_slope(struct plot *plot, enum roof roof)
{
    double bandwidth = plot->rates[roof];
    double start = fmax(pow(10, plot->intensity.low), pow(10, plot->rate.low) / bandwidth);
    double x = x_of(plot, start), y = y_of(plot, start * bandwidth);
    double end_x = x_of(plot, plot->summit / bandwidth), end_y = y_of(plot, plot->summit);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "%s ", roof_name(roof));
    roofline_add_rate(&text, bandwidth, "B");
    AUTO_FREE char *turned = string_format("class=\"label\" transform=\"rotate(%.1f %.1f %.1f)\"",
                                           atan2(end_y - y, end_x - x) * 180 / M_PI, x, y);
    begin_group(plot, roof);
    add_line(plot, "roof", x, y, end_x, end_y);
    // The middle two are often close, so their labels face outward.
    add_text(plot, turned, x + 24, roof < ROOF_LL ? y - 5 : y + 13, buffer_string(&text), SIZE_MAX);
    end_group(plot);
}

static void add_ceiling(struct plot *plot, const char *name, double rate, const char *class)
{
    double y = y_of(plot, rate);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "%s ", name);
    roofline_add_rate(&text, rate, "FLOP");
    begin_group(plot, ROOF_COMPUTE);
    add_line(plot, class, fmax(x_of(plot, rate / plot->rates[ROOF_L1]), LEFT), y, RIGHT, y);
    add_text(plot, "class=\"label\" text-anchor=\"end\"", RIGHT - 4, y - 5, buffer_string(&text),
             SIZE_MAX);
    end_group(plot);
}

static void add_disc(struct plot *plot, double x, double y, double radius, size_t number)
{
    AUTO_FREE char *text = string_format("%zu", number);
    buffer_format(plot->svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>", x, y, radius);
    add_text(plot, "class=\"number\"", x, y + 4, text, SIZE_MAX);
}

static struct plot_mark add_point(struct plot *plot, const struct roofline_point *point,
                                  size_t number, double share)
{
    double x = x_of(plot, drawn_intensity(point)), y = y_of(plot, flop_rate(point));
    CLEANUP(buffer_deinit) struct buffer name = {0};
    CLEANUP(buffer_deinit) struct buffer verdict = {0};
    function_short_name(&name, plot->profile, point->function);
    roofline_add_rate(&verdict, flop_rate(point), "FLOP");
    buffer_add_string(&verdict, ", ");
    units_share(&verdict, point->attained);
    buffer_format(&verdict, " of the %s roof", roof_name(point->limit));

    begin_group(plot, point->limit);
    buffer_add_string(plot->svg, "<title>");
    const char *full_name = function_name(plot->profile, point->function);
    text_escape(plot->svg, full_name, strlen(full_name), TEXT_MARKUP);
    buffer_format(plot->svg, "</title>");
    add_line(plot, "gap", x, y, x, y_of(plot, flop_rate(point) / point->attained));
    add_disc(plot, x, y, 8 + 8 * sqrt(fmin(share, 1)), number);
    double row = TOP + 10 + LEGEND_ROW * (double)(number - 1);
    add_disc(plot, RIGHT + 28, row, 9, number);
    add_text(plot, "font-weight=\"600\"", RIGHT + 44, row - 1, buffer_string(&name), WIDEST_NAME);
    add_text(plot, "class=\"muted\"", RIGHT + 44, row + 14, buffer_string(&verdict), SIZE_MAX);
    end_group(plot);
    return (struct plot_mark){point->function, x / WIDTH, y / HEIGHT};
}

static void choose_axes(struct plot *plot)
{
    plot->summit = plot->rates[ROOF_COMPUTE];
    plot->intensity = plot->rate = (struct axis){INFINITY, -INFINITY};
    FOR_EACH (point, &plot->points) {
        widen(&plot->intensity, drawn_intensity(point));
        widen(&plot->rate, flop_rate(point));
        if (point->single_flops)
            plot->summit = 2 * plot->rates[ROOF_COMPUTE];
    }
    widen(&plot->rate, plot->summit);
    widen(&plot->rate, plot->rates[ROOF_SCALAR] / 4);
    widen(&plot->intensity, plot->rates[ROOF_SCALAR] / plot->rates[ROOF_L1]);
    widen(&plot->intensity, 4 * plot->summit / plot->rates[ROOF_MEMORY]);
}

void roofline_write_svg(struct buffer *into, const struct roofline *roofline,
                        const struct profile *profile, struct plot_marks *marks)
{
    struct plot plot = {into, profile, roofline->roofs.rates};
    FOR_EACH (point, &roofline->points)
        if (point->flops && plot.points.count < MOST_POINTS)
            plot.points.items[plot.points.count++] = *point;
    choose_axes(&plot);
    buffer_format(into,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\" "
                  "height=\"%d\">\n<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\"/>\n",
                  WIDTH, HEIGHT, WIDTH, HEIGHT, style);
    AUTO_FREE char *title =
        string_format("Roofline of one core: %s", profile_get_text(profile, PROPERTY_COMMAND));
    add_text(&plot, "font-size=\"14\" font-weight=\"600\"", LEFT, 26, title, WIDEST_TITLE);
    add_axes(&plot);
    for (enum roof roof = 0; roof < MEMORY_ROOFS; roof++)
        if (plot.rates[roof])
            add_slope(&plot, roof);
    if (plot.summit > plot.rates[ROOF_COMPUTE])
        add_ceiling(&plot, "single precision", plot.summit, "roof");
    add_ceiling(&plot, "double precision", plot.rates[ROOF_COMPUTE], "roof");
    add_ceiling(&plot, "scalar", plot.rates[ROOF_SCALAR], "lesser");
    for (size_t i = 0; i < plot.points.count; i++) {
        const struct roofline_point *point = &plot.points.items[i];
        vector_push(marks, add_point(&plot, point, i + 1, point->time / roofline->time));
    }
    if (!plot.points.count)
        add_text(&plot, "class=\"muted\"", RIGHT + 20, TOP + 14,
                 "No hot function does floating-point work.", SIZE_MAX);
    buffer_add_string(into, "</svg>\n");
}
