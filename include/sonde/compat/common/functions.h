/* The types and functions behind Tracy's macros for C, which bindings use directly. */
#ifndef SONDE_TRACY_FUNCTIONS_H
#define SONDE_TRACY_FUNCTIONS_H

#include "switch.h"

/* The names are Tracy's. NOLINTBEGIN(*-reserved-identifier, cert-dcl*) */

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

#ifndef TRACY_ENABLE
typedef const void *TracyCZoneCtx;
typedef const void *TracyCLockCtx;
#else
#include <stdlib.h>

/* It is laid out as sonde_site is. */
struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

typedef const struct sonde_site *TracyCLockCtx;

/* A thread waits for one lock at a time. */
__attribute__((weak, visibility("hidden"))) __thread sonde_zone sonde_tracy_wait_;

SONDE_INLINE_ TracyCZoneCtx sonde_tracy_context_(sonde_zone zone)
{
    const TracyCZoneCtx context = {zone, zone != 0};
    return context;
}

SONDE_INLINE_ TracyCZoneCtx
___tracy_emit_zone_begin(const struct ___tracy_source_location_data *location, int32_t active)
{
    return sonde_tracy_context_(active ? sonde_zone_begin((const struct sonde_site *)location) : 0);
}

/* A place for one zone, which ___tracy_emit_zone_begin_alloc() frees. */
static __inline__ __attribute__((unused)) uint64_t
___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_length,
                           const char *function, size_t function_length, const char *name,
                           size_t name_length, uint32_t color)
{
    const size_t size = sizeof(struct sonde_site) + file_length + function_length + name_length + 3;
    struct sonde_site *site = SONDE_IS_RECORDING ? (struct sonde_site *)calloc(1, size) : NULL;
    if (site) {
        char *texts = (char *)(site + 1);
        site->file = (char *)__builtin_memcpy(texts, file ? file : "", file_length);
        texts += file_length + 1;
        site->function = (char *)__builtin_memcpy(texts, function ? function : "", function_length);
        texts += function_length + 1;
        site->name = (char *)__builtin_memcpy(texts, name ? name : "", name_length);
        site->line = line;
        site->colour = color;
    }
    return (uintptr_t)site;
}

SONDE_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t location, int32_t active)
{
    struct sonde_site *site = (struct sonde_site *)(uintptr_t)location;
    const sonde_zone zone = site && active ? sonde_zone_begin_once(site, SONDE_WHOLE_TEXT) : 0;
    free(site);
    return sonde_tracy_context_(zone);
}

#define ___tracy_alloc_srcloc(line, file, file_length, function, function_length, color)           \
    ___tracy_alloc_srcloc_name(line, file, file_length, function, function_length, "", 0, color)
#define ___tracy_emit_zone_begin_callstack(location, depth, active)                                \
    ___tracy_emit_zone_begin(location, active)
#define ___tracy_emit_zone_begin_alloc_callstack(location, depth, active)                          \
    ___tracy_emit_zone_begin_alloc(location, active)
#define ___tracy_emit_zone_end(zone) sonde_zone_end((zone).id)
#define ___tracy_emit_zone_text(zone, text, length) sonde_zone_text((zone).id, text, length)
#define ___tracy_emit_zone_name(zone, name, length) sonde_zone_name((zone).id, name, length)
#define ___tracy_emit_zone_color(zone, color) sonde_zone_colour((zone).id, color)
#define ___tracy_emit_zone_value(zone, value) sonde_zone_value((zone).id, value)
#define ___tracy_emit_frame_mark sonde_frame_mark
#define ___tracy_emit_frame_mark_start sonde_frame_begin
#define ___tracy_emit_frame_mark_end sonde_frame_end
#define ___tracy_emit_plot sonde_plot
#define ___tracy_emit_message(text, length, depth) sonde_message(text, length, 0)
#define ___tracy_emit_messageL(text, depth) sonde_message(text, SONDE_WHOLE_TEXT, 0)
#define ___tracy_set_thread_name sonde_thread_name
#define ___tracy_connected() SONDE_IS_RECORDING
#define ___tracy_profiler_started() 1
#define ___tracy_startup_profiler() ((void)0)
#define ___tracy_shutdown_profiler() ((void)0)
#endif

/* NOLINTEND(*-reserved-identifier, cert-dcl*) */

#endif
