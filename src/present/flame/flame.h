// Flame graphs, as SVG files that zoom and search in a browser and are plain pictures elsewhere.
#pragma once

#include "analyse/fold_tree.h"
#include "base/output.h"

// In the order of enum flame_palette.
#define FLAME_PALETTES                                                                             \
    "auto|kind|hot|mem|io|wakeup|chain|java|js|perl|red|green|blue|aqua|yellow|purple|orange"

enum flame_palette {
    PALETTE_AUTO, // by kind where the profile knows modules, and else hot
    PALETTE_KIND,
    PALETTE_HOT,
    PALETTE_MEM,
    PALETTE_IO,
    PALETTE_WAKEUP,
    PALETTE_CHAIN,
    PALETTE_JAVA,
    PALETTE_JS,
    PALETTE_PERL,
    PALETTE_RED,
    PALETTE_GREEN,
    PALETTE_BLUE,
    PALETTE_AQUA,
    PALETTE_YELLOW,
    PALETTE_PURPLE,
    PALETTE_ORANGE,
};

// What flamegraph.pl's flags set. Start from FLAME_DEFAULTS; any text may be NULL.
struct flame_options {
    const char *title, *subtitle, *notes, *encoding;
    const char *count_name, *name_type, *font;
    double font_size, font_width;
    double width; // 0: 1200 pixels as a picture, and the window's width in a browser
    double row_height;
    // Frames narrower than this are left out: pixels, or a share that ends in %. By default,
    // those under 0.1 pixels appear as zooming widens them.
    const char *min_width;
    double total, factor;
    int palette; // an enum flame_palette
    const char *background;
    bool hashed_colours, random_colours;
    const char *palette_path;    // colours by name, to be read and added to
    const char *attributes_path; // links and other attributes by name
    bool reversed, inverted, is_chart;
    bool negates, shows_vanished; // in a comparison
};

#define FLAME_DEFAULTS                                                                             \
    {                                                                                              \
        .font_size = 12, .font_width = 0.59, .row_height = 16, .factor = 1                         \
    }

struct flame_subject {
    struct fold_source source;
    const struct selection *selection; // that the weights came from; only a chart needs it

    // With a profile in `baseline`, frames are red where their own weight grew since then, and
    // blue where it shrank.
    struct fold_source baseline;
    double baseline_scale; // its weights are multiplied by this, unless that is 0
    // If it is set, the frames of the functions for which it is true are left uncoloured.
    bool (*is_noise)(void *context, const char *short_name);
    void *context;
};

// None of these finishes the output. With nothing to draw, the error's code is ENODATA.

// Of the profile's default metric.
MUST_USE struct error *flame_write_default(struct profile *profile, struct output *output);

MUST_USE struct error *flame_write(const struct flame_subject *subject,
                                   const struct flame_options *options, struct output *output);

// A subject with a baseline, with the stacks that vanished beside those that are there now.
MUST_USE struct error *flame_write_difference(const struct flame_subject *subject,
                                              const char *subtitle, struct output *output);
