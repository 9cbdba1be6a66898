#include "collect/cache/geometry.h"

#include <ctype.h>

#include "analyse/misses.h"

#define MAX_CACHE_SIZE (2048 * MIB)
#define MIN_LINE_SIZE 16
#define MAX_LINE_SIZE 4096
#define MAX_CACHES_LISTED 16

static const struct {
    const char *option, *property;
    struct cache_shape usual;
} levels[LEVEL_COUNT] = {
    [LEVEL_L1I] = {"--I1", PROPERTY_L1I, {32 * KIB, 8}},
    [LEVEL_L1D] = {"--D1", PROPERTY_L1D, {32 * KIB, 8}},
    [LEVEL_L2] = {"--L2", PROPERTY_L2, {MIB, 16}},
    [LEVEL_LL] = {"--LL", PROPERTY_LL, {16 * MIB, 16}},
};

// Such as "48K". Returns 0 if there is none, or if it is absurd.
static uint64_t take_size(const char **text)
{
    static const char units[] = "KMG";
    if (!isdigit((unsigned char)**text))
        return 0;
    char *end;
    uint64_t number = strtoull(*text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    *text = unit ? end + 1 : end;
    return number > UINT32_MAX ? 0 : unit ? number << 10 * (unit - units + 1) : number;
}

static char *read_trait(unsigned cache, const char *name)
{
    return file_read_text("/sys/devices/system/cpu/cpu0/cache/index%u/%s", cache, name);
}

static uint64_t read_number(unsigned cache, const char *name)
{
    AUTO_FREE char *text = read_trait(cache, name);
    const char *rest = text ?: "";
    return take_size(&rest);
}

static void read_machine(struct cache_geometry *geometry)
{
    for (unsigned i = 0; i < MAX_CACHES_LISTED; i++) {
        AUTO_FREE char *type = read_trait(i, "type");
        if (!type)
            break;
        uint64_t depth = read_number(i, "level");
        struct cache_shape shape = {read_number(i, "size"),
                                    read_number(i, "ways_of_associativity")};
        if (!depth || depth > 3 || !shape.ways || shape.ways > CACHE_MAX_WAYS)
            continue;
        geometry->levels[depth == 3                  ? LEVEL_LL
                         : depth == 2                ? LEVEL_L2
                         : strcmp(type, "Data") == 0 ? LEVEL_L1D
                                                     : LEVEL_L1I] = shape;
    }
    if (!geometry->levels[LEVEL_LL].size) {
        geometry->levels[LEVEL_LL] = geometry->levels[LEVEL_L2];
        geometry->levels[LEVEL_L2].size = 0;
    }
}

static struct error *parse_shape(const char *text, struct cache_shape *shape, uint32_t *line_size)
{
    uint64_t numbers[3] = {0};
    const char *rest = text;
    size_t count = 0;
    while ((numbers[count] = take_size(&rest)) && ++count < 3 && *rest == ',' && rest[1])
        rest++;
    if (*rest || count < 2 || (count == 2 && strchr(text, ',') != strrchr(text, ',')))
        return error_create("give the size, the ways and perhaps the line's size, as in 32K,8,64");
    uint64_t line = numbers[2];
    if (numbers[0] > MAX_CACHE_SIZE || numbers[1] > CACHE_MAX_WAYS)
        return error_create("a cache has at most 2 GiB and %d ways", CACHE_MAX_WAYS);
    if (line && (line < MIN_LINE_SIZE || line > MAX_LINE_SIZE || line & (line - 1)))
        return error_create("a line's size is a power of two from %d to %d", MIN_LINE_SIZE,
                            MAX_LINE_SIZE);
    if (line && *line_size && line != *line_size)
        return error_create("all levels share one size of line, and another has %u", *line_size);
    *shape = (struct cache_shape){numbers[0], numbers[1]};
    *line_size = line ?: *line_size;
    return NULL;
}

struct error *cache_geometry_choose(struct cache_geometry *geometry,
                                    const char *const chosen[LEVEL_COUNT])
{
    *geometry = (struct cache_geometry){0};
    read_machine(geometry);
    bool is_described = geometry->levels[LEVEL_LL].size;
    for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
        struct cache_shape *shape = &geometry->levels[level];
        if (chosen[level] && level == LEVEL_L2 && strcmp(chosen[level], "none") == 0) {
            shape->size = 0;
        } else if (chosen[level]) {
            TRY(error_wrap(parse_shape(chosen[level], shape, &geometry->line_size), "%s %s",
                           levels[level].option, chosen[level]));
        } else if (!shape->size && (level != LEVEL_L2 || !is_described)) {
            *shape = levels[level].usual;
            geometry->is_assumed = true;
        }
    }
    geometry->line_size = geometry->line_size ?: 64; // as on every x86-64 CPU
    for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
        struct cache_shape *shape = &geometry->levels[level];
        uint64_t set_size = (uint64_t)shape->ways * geometry->line_size;
        if (!shape->size || shape->size % set_size == 0)
            continue;
        if (chosen[level] || shape->size < set_size)
            return error_create("%s: %zu bytes are no multiple of %u ways times lines of %u bytes",
                                levels[level].option, (size_t)shape->size, shape->ways,
                                geometry->line_size);
        shape->size -= shape->size % set_size;
    }
    return NULL;
}

void cache_geometry_store(const struct cache_geometry *geometry, struct profile *profile)
{
    profile_set_integer(profile, PROPERTY_LINE_SIZE, geometry->line_size);
    for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
        struct cache_shape shape = geometry->levels[level];
        AUTO_FREE char *ways = string_format("%s" PROPERTY_WAYS_SUFFIX, levels[level].property);
        if (!shape.size)
            continue;
        profile_set_integer(profile, levels[level].property, (int64_t)shape.size);
        profile_set_integer(profile, ways, shape.ways);
    }
    if (geometry->is_assumed)
        profile_add_note(profile,
                         "the kernel does not describe the caches, so usual sizes stand in",
                         "give --I1, --D1, --L2 and --LL");
}
