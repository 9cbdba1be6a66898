#include "cli/time_range.h"

#include "cli/options.h"
#include "present/units.h"

struct bound {
    bool is_given, is_share;
    uint64_t time;
};

static bool parse_percent(const char *text, const char **rest, double *share)
{
    char *end;
    *share = strtod(text, &end) / 100;
    *rest = end + 1;
    return end != text && *end == '%' && *share >= 0 && *share <= 1;
}

static struct bound share_bound(double share, uint64_t length)
{
    // The very end is no bound, or the last sample would be left out.
    return (struct bound){share < 1, true, share < 1 ? (uint64_t)(share * (double)length) : 0};
}

static bool parse_bound(const char *text, uint64_t length, struct bound *bound)
{
    const char *rest;
    double share;
    if (parse_percent(text, &rest, &share)) {
        *bound = share_bound(share, length);
        return !*rest;
    }
    bound->is_given = *text;
    return !*text || parse_duration(text, &bound->time);
}

static bool parse_slice(const char *text, uint64_t length, struct bound *from, struct bound *to)
{
    const char *rest;
    double share;
    if (!parse_percent(text, &rest, &share) || *rest != '/')
        return false;
    char *end;
    double number = (double)strtoul(rest + 1, &end, 10);
    if (*end || number < 1)
        return false;
    *from = share_bound(share * (number - 1), length);
    *to = share_bound(share * number, length);
    return from->is_given;
}

static bool parse_range(const char *text, uint64_t length, struct bound *from, struct bound *to)
{
    if (strchr(text, '/'))
        return parse_slice(text, length, from, to);
    AUTO_FREE char *first = string_copy(text);
    char *second = first;
    strsep(&second, strchr(text, ',') ? "," : "-");
    return second && parse_bound(first, length, from) && parse_bound(second, length, to) &&
           (from->is_given || !from->is_share);
}

struct error *time_range_select(const char *text, struct time_range recording,
                                struct selection *selection)
{
    uint64_t length = recording.end - recording.start;
    if (!recording.end)
        return error_create("--time cannot be used, because the profile has no times");
    struct bound from = {0}, to = {0};
    if (!parse_range(text, length, &from, &to))
        return error_create("--time takes a range such as 1.5,2 or 200ms, or 10%%-20%%, not '%s'",
                            text);
    uint64_t first = from.is_given ? from.time : to.time;
    uint64_t origin = first > length && first >= recording.start ? 0 : recording.start;
    selection->from = from.is_given ? (from.is_share ? recording.start : origin) + from.time : 0;
    selection->until = to.is_given ? (to.is_share ? recording.start : origin) + to.time : 0;
    if (to.is_given && selection->until <= selection->from)
        return error_create("--time %s ends before it begins", text);
    if (selection->from <= recording.end)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer lasted = {0};
    units_time(&lasted, (double)length);
    return error_create("--time %s lies after the recording, which lasted %s", text,
                        buffer_string(&lasted));
}
