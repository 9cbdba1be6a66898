#include "present/flame/palettes.h"

#include <math.h>

#include "base/text.h"

// The two ends of a family of colours. All are light enough to carry dark text.
struct family {
    uint32_t from, to;
};

static const struct family hot = {0xf4694b, 0xfdd35c}, red = {0xf0655f, 0xfa9a86},
                           orange = {0xf28c28, 0xfdb45e}, yellow = {0xe8c33c, 0xf6e27a},
                           green = {0x5cbf6a, 0xa9e28c}, aqua = {0x4fc4c4, 0x9de5dd},
                           blue = {0x6d9ff0, 0xa7ccfa}, purple = {0xb48ae8, 0xdab6f5},
                           grey = {0xbcc0c7, 0xd0d3d9}, slate = {0xc3cad8, 0xd3d9e4},
                           coral = {0xf67c56, 0xfcab6e}, gold = {0xf5c04e, 0xfbdf86},
                           mem = {0x3fb58a, 0xb5e57a}, io = {0x7f9cf0, 0xa9d6f5};

static uint32_t blend(struct family family, double part)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = family.from >> shift & 0xff, to = family.to >> shift & 0xff;
        colour |= (uint32_t)lround(from + (to - from) * part) << shift;
    }
    return colour;
}

static bool holds(struct flame_name name, const char *part)
{
    return memmem(name.text, name.length, part, strlen(part));
}

static bool is_java_method(struct flame_name name)
{
    static const char *const packages[] = {"java/", "javax/", "jdk/", "sun/",
                                           "org/",  "com/",   "net/", "io/"};
    for (size_t i = 0; i < ARRAY_LENGTH(packages); i++)
        if (text_starts_with(name.text + (*name.text == 'L'), packages[i]))
            return true;
    return holds(name, ":::");
}

// For the code around a language's own: the kernel, C++, and the rest.
static struct family native_family(struct flame_name name, enum code_kind kind)
{
    return kind == CODE_KERNEL ? orange : holds(name, "::") ? yellow : red;
}

static struct family java_family(struct flame_name name, enum code_kind kind)
{
    if (name.mark == 'i')
        return aqua;
    return kind == CODE_GENERATED || is_java_method(name) ? green : native_family(name, kind);
}

static struct family js_family(struct flame_name name, enum code_kind kind)
{
    if (kind == CODE_GENERATED)
        return holds(name, "/") ? green : aqua;
    if (holds(name, "::") || kind == CODE_KERNEL)
        return native_family(name, kind);
    if (holds(name, "/") && holds(name, ".js"))
        return green;
    return holds(name, ":") ? aqua : red;
}

static struct family family_of(enum flame_palette palette, struct flame_name name,
                               enum code_kind kind)
{
    const struct family by_kind[CODE_KINDS] = {
        [CODE_PROGRAM] = coral,   [CODE_LIBRARY] = gold, [CODE_KERNEL] = blue,  [CODE_GPU] = purple,
        [CODE_GENERATED] = green, [CODE_UNKNOWN] = grey, [CODE_THREAD] = slate,
    };
    const struct family plain[] = {
        [PALETTE_HOT] = hot,       [PALETTE_MEM] = mem,       [PALETTE_IO] = io,
        [PALETTE_WAKEUP] = aqua,   [PALETTE_RED] = red,       [PALETTE_GREEN] = green,
        [PALETTE_BLUE] = blue,     [PALETTE_AQUA] = aqua,     [PALETTE_YELLOW] = yellow,
        [PALETTE_PURPLE] = purple, [PALETTE_ORANGE] = orange,
    };
    switch (palette) {
    case PALETTE_KIND:
        return name.mark == 'i' ? aqua : by_kind[kind];
    case PALETTE_CHAIN:
        return name.mark == 'w' ? aqua : blue;
    case PALETTE_JAVA:
        return java_family(name, kind);
    case PALETTE_JS:
        return js_family(name, kind);
    case PALETTE_PERL:
        return !holds(name, "::") && (holds(name, "Perl") || holds(name, ".pl"))
                   ? green
                   : native_family(name, kind);
    default:
        return plain[palette];
    }
}

uint32_t palette_colour(enum flame_palette palette, struct flame_name name, enum code_kind kind,
                        double shade)
{
    bool is_separator = strcmp(name.text, "-") == 0 || strcmp(name.text, "--") == 0;
    return is_separator ? grey.from : blend(family_of(palette, name, kind), shade);
}

uint32_t palette_change_colour(double change)
{
    // The root makes a small change visible beside the largest.
    return blend((struct family){0xe4e4e4, change > 0 ? 0xf85c50 : 0x5a96f5}, sqrt(fabs(change)));
}

static bool parse_channel(const char **text, char after, uint32_t *colour)
{
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    bool is_valid = end != *text && *end == after && value <= UINT8_MAX;
    *colour = *colour << 8 | value;
    *text = end + is_valid;
    return is_valid;
}

bool palette_parse_colour(const char *text, uint32_t *colour)
{
    *colour = 0;
    if (*text == '#') {
        *colour = strtoul(text + 1, NULL, 16);
        return strlen(text) == 7 && strspn(text + 1, "0123456789abcdefABCDEF") == 6;
    }
    if (!text_starts_with(text, "rgb("))
        return false;
    text += strlen("rgb(");
    for (const char *after = ",,)"; *after; after++)
        if (!parse_channel(&text, *after, colour))
            return false;
    return !*text;
}

struct error *palette_background(const char *name, enum flame_palette palette, uint32_t *colour)
{
    static const struct {
        const char *name;
        uint32_t colour;
    } backgrounds[] = {{"yellow", 0xfdf9e3}, {"blue", 0xeef3fd}, {"green", 0xeff8ee},
                       {"grey", 0xf1f2f4},   {"gray", 0xf1f2f4}, {"white", 0xfdfdfc}};
    if (!name)
        name = palette == PALETTE_MEM                              ? "green"
               : palette >= PALETTE_IO && palette <= PALETTE_CHAIN ? "blue"
                                                                   : "white";
    for (size_t i = 0; i < ARRAY_LENGTH(backgrounds); i++) {
        *colour = backgrounds[i].colour;
        if (strcmp(name, backgrounds[i].name) == 0)
            return NULL;
    }
    if (palette_parse_colour(name, colour))
        return NULL;
    return error_create("--bgcolors takes yellow, blue, green, grey or #rrggbb, not '%s'", name);
}
