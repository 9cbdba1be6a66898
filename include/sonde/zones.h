/*
 * Zones, frames, plots and messages for sonde to record, from C or C++.
 *
 *     cc game.c $(pkg-config --cflags --libs sonde-zones)
 *
 *     void update(void)
 *     {
 *         SONDE_ZONE("update");
 *         ...
 *     }
 *
 *     for (;;) {
 *         update();
 *         sonde_frame_mark(NULL);
 *     }
 *
 * With no recorder, each of these tests one flag. With SONDE_NO_ZONES defined they are nothing,
 * and there is nothing to link. All text is copied at once, and cut at 4 KiB.
 */
#ifndef SONDE_ZONES_H
#define SONDE_ZONES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A place in the source. One that is given to sonde_zone_begin() must be static and constant. */
struct sonde_site {
    const char *name; /* NULL for that of the function */
    const char *function, *file;
    uint32_t line;
    uint32_t colour; /* 0xRRGGBB, or 0 to have one chosen */
};

/* A zone that has begun; 0 if it is not being recorded. It must end on the same thread. */
typedef uint32_t sonde_zone;

enum sonde_unit {
    SONDE_NUMBER,
    SONDE_BYTES,
    SONDE_PERCENT
};

/* As the length of a text: up to its NUL. */
#define SONDE_WHOLE_TEXT (~(size_t)0)

/* A zone from here to the end of the block. NULL names it after the function. */
#define SONDE_ZONE(name) SONDE_ZONE_AS(SONDE_JOIN_(sonde_zone_, __COUNTER__), name, 0)

#ifdef SONDE_NO_ZONES
#define SONDE_ZONE_AS(zone, name, colour) const sonde_zone zone __attribute__((unused)) = 0
#define SONDE_WAIT(name, statement) statement
#define SONDE_IS_RECORDING 0
#define SONDE_IF_(condition, call) (0 ? (call) : 0)
#define SONDE_DO_IF_(condition, call) (0 ? (call) : (void)0)
#else
/* The same with a colour, and with a variable for sonde_zone_text() and its kin. */
#define SONDE_ZONE_AS(zone, name, colour)                                                          \
    SONDE_SITE_(SONDE_JOIN_(zone, _site), name, colour);                                           \
    const sonde_zone zone __attribute__((cleanup(sonde_zone_end_at_), unused)) =                   \
        sonde_zone_begin(&SONDE_JOIN_(zone, _site))

/* Shows how long the statement waits for a lock: SONDE_WAIT("queue", pthread_mutex_lock(&m)); */
#define SONDE_WAIT(name, statement)                                                                \
    do {                                                                                           \
        SONDE_SITE_(sonde_lock_site_, name, 0);                                                    \
        const sonde_zone sonde_wait_ __attribute__((cleanup(sonde_zone_end_at_), unused)) =        \
            sonde_wait_begin(&sonde_lock_site_);                                                   \
        statement;                                                                                 \
    } while (0)

#define SONDE_IS_RECORDING (__atomic_load_n(&sonde_zones_page_[0], __ATOMIC_RELAXED) != 0)
#define SONDE_IF_(condition, call) (__builtin_expect(condition, 0) ? (call) : 0)
#define SONDE_DO_IF_(condition, call) (__builtin_expect(condition, 0) ? (call) : (void)0)
#endif

#define SONDE_JOIN_(a, b) SONDE_JOIN_EXPANDED_(a, b)
#define SONDE_JOIN_EXPANDED_(a, b) a##b
#define SONDE_SITE_(site, name, colour)                                                            \
    static const struct sonde_site site = {name, __func__, __FILE__, __LINE__, colour}
#define SONDE_INLINE_ static __inline__ __attribute__((always_inline, unused))

enum sonde_event_ {
    SONDE_ZONE_TEXT_,
    SONDE_ZONE_NAME_,
    SONDE_ZONE_VALUE_,
    SONDE_ZONE_COLOUR_,
    SONDE_MESSAGE_,
    SONDE_FRAME_MARK_,
    SONDE_FRAME_BEGIN_,
    SONDE_FRAME_END_,
    SONDE_ALLOCATION_,
    SONDE_FREE_,
    SONDE_FREE_ALL_
};

#pragma GCC visibility push(default)
extern uint32_t sonde_zones_page_[];
sonde_zone sonde_zones_begin_(const struct sonde_site *site);
sonde_zone sonde_zones_begin_wait_(const struct sonde_site *site);
sonde_zone sonde_zones_begin_once_(const struct sonde_site *site, size_t name_length);
void sonde_zones_end_(sonde_zone zone);
void sonde_zones_add_(enum sonde_event_ event, sonde_zone zone, const char *text, size_t length,
                      uint64_t first, uint64_t second);
void sonde_zones_plot_(const char *name, double value);
void sonde_zones_set_unit_(const char *name, enum sonde_unit unit);
void sonde_zones_name_thread_(const char *name);
void sonde_zones_forget_sites_(void);
#pragma GCC visibility pop

#define SONDE_ADD_TO_(zone, event, text, length, value)                                            \
    SONDE_DO_IF_((zone) != 0, sonde_zones_add_(event, zone, text, length, value, 0))
#define SONDE_ADD_(event, text, length, first, second)                                             \
    SONDE_DO_IF_(SONDE_IS_RECORDING, sonde_zones_add_(event, 0, text, length, first, second))

/* Zones that do not follow a block. */

SONDE_INLINE_ sonde_zone sonde_zone_begin(const struct sonde_site *site)
{
    return SONDE_IF_(SONDE_IS_RECORDING, sonde_zones_begin_(site));
}

/* The site may be a passing one. It is described anew each time, which is slower. */
SONDE_INLINE_ sonde_zone sonde_zone_begin_once(const struct sonde_site *site, size_t name_length)
{
    return SONDE_IF_(SONDE_IS_RECORDING, sonde_zones_begin_once_(site, name_length));
}

/* The site names a lock. */
SONDE_INLINE_ sonde_zone sonde_wait_begin(const struct sonde_site *site)
{
    return SONDE_IF_(SONDE_IS_RECORDING, sonde_zones_begin_wait_(site));
}

SONDE_INLINE_ void sonde_zone_end(sonde_zone zone)
{
    SONDE_DO_IF_(zone != 0, sonde_zones_end_(zone));
}

SONDE_INLINE_ void sonde_zone_end_at_(const sonde_zone *zone)
{
    sonde_zone_end(*zone);
}

/* More about one zone, while it is open. */

SONDE_INLINE_ void sonde_zone_text(sonde_zone zone, const char *text, size_t length)
{
    SONDE_ADD_TO_(zone, SONDE_ZONE_TEXT_, text, length, 0);
}

SONDE_INLINE_ void sonde_zone_name(sonde_zone zone, const char *name, size_t length)
{
    SONDE_ADD_TO_(zone, SONDE_ZONE_NAME_, name, length, 0);
}

SONDE_INLINE_ void sonde_zone_value(sonde_zone zone, uint64_t value)
{
    SONDE_ADD_TO_(zone, SONDE_ZONE_VALUE_, "", 0, value);
}

SONDE_INLINE_ void sonde_zone_colour(sonde_zone zone, uint32_t colour)
{
    SONDE_ADD_TO_(zone, SONDE_ZONE_COLOUR_, "", 0, colour);
}

/* Frames. Each name is a set of its own; NULL is the main one. */

/* Ends one frame and begins the next. */
SONDE_INLINE_ void sonde_frame_mark(const char *name)
{
    SONDE_ADD_(SONDE_FRAME_MARK_, name, SONDE_WHOLE_TEXT, 0, 0);
}

/* These two are for frames with gaps between them. */
SONDE_INLINE_ void sonde_frame_begin(const char *name)
{
    SONDE_ADD_(SONDE_FRAME_BEGIN_, name, SONDE_WHOLE_TEXT, 0, 0);
}

SONDE_INLINE_ void sonde_frame_end(const char *name)
{
    SONDE_ADD_(SONDE_FRAME_END_, name, SONDE_WHOLE_TEXT, 0, 0);
}

/* The bytes held in a pool become a plot. NULL is the main pool. */

SONDE_INLINE_ void sonde_allocated(const char *pool, uintptr_t address, size_t size)
{
    SONDE_ADD_(SONDE_ALLOCATION_, pool, SONDE_WHOLE_TEXT, address, size);
}

/* Call it before the memory can be given out again. */
SONDE_INLINE_ void sonde_freed(const char *pool, uintptr_t address)
{
    SONDE_ADD_(SONDE_FREE_, pool, SONDE_WHOLE_TEXT, address, 0);
}

SONDE_INLINE_ void sonde_freed_all(const char *pool)
{
    SONDE_ADD_(SONDE_FREE_ALL_, pool, SONDE_WHOLE_TEXT, 0, 0);
}

SONDE_INLINE_ void sonde_message(const char *text, size_t length, uint32_t colour)
{
    SONDE_ADD_(SONDE_MESSAGE_, text, length, colour, 0);
}

SONDE_INLINE_ void sonde_plot(const char *name, double value)
{
    SONDE_DO_IF_(SONDE_IS_RECORDING, sonde_zones_plot_(name, value));
}

/* The last two are kept for a recorder that comes later. */

/* Before the plot's first value. */
SONDE_INLINE_ void sonde_plot_unit(const char *name, enum sonde_unit unit)
{
    SONDE_DO_IF_(1, sonde_zones_set_unit_(name, unit));
}

/* Up to 63 bytes. The kernel is told the first 15. */
SONDE_INLINE_ void sonde_thread_name(const char *name)
{
    SONDE_DO_IF_(1, sonde_zones_name_thread_(name));
}

#if defined(__PIC__) && !defined(__PIE__) && !defined(SONDE_NO_ZONES)
/* After dlclose(), other sites may come to lie where this library's were. */
static __attribute__((destructor)) void sonde_unload_(void)
{
    sonde_zones_forget_sites_();
}
#endif

#ifdef __cplusplus
}
#endif

#endif
