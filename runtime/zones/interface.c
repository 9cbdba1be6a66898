// All that the library exports. It is one file, so that a program links all of it or none.
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#include "system_call.h"
#include "zones/pen.h"

#define SITE_WAYS 4
#define PLOTS_WITH_UNITS 256

EXPORTED _Alignas(ZONES_PAGE_SIZE) uint32_t sonde_zones_page_[ZONES_PAGE_SIZE / sizeof(uint32_t)];

static __thread struct pen own_pen;
static atomic_bool has_described_sites;

// By the hash of their names, with the unit in its lowest bits.
static _Atomic uint64_t plot_units[PLOTS_WITH_UNITS];
#define UNIT_MASK UINT64_C(3)

static void on_fork_in_child(void)
{
    pen_forget_ring(&own_pen);
    sonde_process_restart();
}

void sonde_zones_start_(void)
{
    static atomic_flag has_started;
    if (atomic_flag_test_and_set(&has_started))
        return;
    int saved_errno = errno;
    sonde_pens_start();
    sonde_process_start();
    pthread_atfork(NULL, NULL, on_fork_in_child);
    errno = saved_errno;
}

void sonde_zones_pause_(int is_paused)
{
    struct zones_page *page = zones_page();
    if (!page->invitation.socket[0])
        return;
    page->pauses_itself = true;
    zones_set_paused(page, is_paused);
}

void sonde_zones_forget_sites_(void)
{
    if (atomic_exchange(&has_described_sites, false))
        sonde_process_forget_sites();
}

// Leaves the pen picked up if it returns true.
static bool begin_writing(struct pen *pen, bool is_zone)
{
    if (pen_pick_up(pen)) {
        if (sonde_pen_prepare(pen))
            return true;
        pen_put_down(pen);
    }
    sonde_pen_count_drop(pen, is_zone);
    return false;
}

sonde_zone sonde_record(struct zone_record record, struct record_text text)
{
    struct pen *pen = &own_pen;
    if (!begin_writing(pen, record.kind == RECORD_BEGIN))
        return 0;
    sonde_zone zone = pen_zone(pen, sonde_pen_write(pen, record, text));
    pen_put_down(pen);
    return zone;
}

static struct zone_record site_record(enum zone_record_kind kind, const struct sonde_site *site,
                                      uint32_t slot)
{
    return (struct zone_record){kind, .key = slot, site->line, site->colour};
}

static struct record_text site_text(const struct sonde_site *site, size_t name_length)
{
    return (struct record_text){{text_of(site->name, name_length),
                                 text_of(site->function, SONDE_WHOLE_TEXT),
                                 text_of(site->file, SONDE_WHOLE_TEXT)},
                                3};
}

static inline uint32_t first_slot(const struct sonde_site *site)
{
    return (uintptr_t)site / sizeof *site % RING_SITE_SLOTS;
}

static inline const void *site_in(const struct pen *pen, uint32_t slot)
{
    return atomic_load_explicit(&pen->ring->sites[slot], memory_order_relaxed);
}

// The slots are a cache, which the recorder mirrors, so a program may have any number of sites.
static uint32_t find_slot(struct pen *pen, const struct sonde_site *site,
                          enum zone_record_kind kind)
{
    uint32_t slot = first_slot(site) ^ pen->head % SITE_WAYS;
    for (uint32_t way = SITE_WAYS; way-- > 0;) {
        const void *held = site_in(pen, first_slot(site) ^ way);
        if (held == site)
            return first_slot(site) ^ way;
        slot = held ? slot : first_slot(site) ^ way;
    }
    if (!has_described_sites)
        has_described_sites = true;
    atomic_store_explicit(&pen->ring->sites[slot], site, memory_order_relaxed);
    sonde_pen_write(pen, site_record(kind, site, slot), site_text(site, SONDE_WHOLE_TEXT));
    return slot;
}

// In a shared library its address takes a call, which the compiler would make again at each use.
static inline struct pen *find_own_pen(void)
{
    struct pen *pen = &own_pen;
    __asm__("" : "+r"(pen));
    return pen;
}

static inline sonde_zone begin_in_slot(struct pen *pen, uint32_t slot, bool uses_tsc)
{
    sonde_zone zone = pen_zone(pen, zone_key_at(pen->head));
    pen_stamp(pen, WORD_BEGIN, slot, 1, uses_tsc);
    pen_put_down(pen);
    return zone;
}

static __attribute__((noinline)) sonde_zone begin_with_care(const struct sonde_site *site,
                                                            enum zone_record_kind kind)
{
    struct pen *pen = &own_pen;
    if (!begin_writing(pen, true))
        return 0;
    return begin_in_slot(pen, find_slot(pen, site, kind), pen->uses_tsc);
}

sonde_zone sonde_zones_begin_(const struct sonde_site *site)
{
    struct pen *pen = find_own_pen();
    uint32_t slot = first_slot(site);
    if (LIKELY(pen_pick_up(pen))) {
        if (LIKELY(pen->head < pen->quick_limit && site_in(pen, slot) == site &&
                   pen->session == zones_page()->session))
            return begin_in_slot(pen, slot, true);
        pen_put_down(pen);
    }
    return begin_with_care(site, RECORD_SITE);
}

sonde_zone sonde_zones_begin_wait_(const struct sonde_site *site)
{
    return begin_with_care(site, RECORD_WAIT_SITE);
}

sonde_zone sonde_zones_begin_once_(const struct sonde_site *site, size_t name_length)
{
    return sonde_record(site_record(RECORD_BEGIN, site, 0), site_text(site, name_length));
}

static __attribute__((noinline)) void end_with_care(struct pen *pen, sonde_zone zone)
{
    bool is_ours = pen_began(pen, zone);
    if (is_ours && sonde_pen_prepare_end(pen))
        pen_stamp(pen, WORD_END, zone & WORD_ARGUMENT_MASK, 1, pen->uses_tsc);
    else if (is_ours)
        sonde_pen_count_drop(pen, false);
    pen_put_down(pen);
    // Of the current recording, but it began on another thread.
    if (!is_ours && SONDE_IS_RECORDING &&
        pen_zone(&(struct pen){.session = zones_page()->session}, zone & WORD_ARGUMENT_MASK) ==
            zone)
        sonde_record((struct zone_record){RECORD_END_ALONE, .key = ZONE_KEY_NONE},
                     (struct record_text){0});
}

void sonde_zones_end_(sonde_zone zone)
{
    struct pen *pen = find_own_pen();
    if (UNLIKELY(!pen_pick_up(pen))) {
        sonde_pen_count_drop(pen, false);
    } else if (LIKELY(pen->head < pen->quick_limit && pen_began(pen, zone))) {
        pen_stamp(pen, WORD_END, zone & WORD_ARGUMENT_MASK, 1, true);
        pen_put_down(pen);
    } else {
        end_with_care(pen, zone);
    }
}

void sonde_zones_add_(enum sonde_event_ event, sonde_zone zone, const char *text, size_t length,
                      uint64_t first, uint64_t second)
{
    static const uint8_t kinds[] = {
        [SONDE_ZONE_TEXT_] = RECORD_ZONE_TEXT,     [SONDE_ZONE_NAME_] = RECORD_ZONE_NAME,
        [SONDE_ZONE_VALUE_] = RECORD_ZONE_VALUE,   [SONDE_ZONE_COLOUR_] = RECORD_ZONE_COLOUR,
        [SONDE_MESSAGE_] = RECORD_MESSAGE,         [SONDE_FRAME_MARK_] = RECORD_FRAME_MARK,
        [SONDE_FRAME_BEGIN_] = RECORD_FRAME_BEGIN, [SONDE_FRAME_END_] = RECORD_FRAME_END,
        [SONDE_ALLOCATION_] = RECORD_ALLOCATION,   [SONDE_FREE_] = RECORD_FREE,
        [SONDE_FREE_ALL_] = RECORD_FREE_ALL};
    if (zone && !pen_began(&own_pen, zone))
        return;
    bool is_for_frame = event >= SONDE_FRAME_MARK_ && event <= SONDE_FRAME_END_;
    struct zone_record record = {kinds[event], .key = zone & WORD_ARGUMENT_MASK,
                                 is_for_frame ? zones_page()->gap_count : first, second};
    // The frames around a dropped mark must not pass for a single slow one.
    if (!sonde_record(record, plain_text(text, length)) && is_for_frame)
        zones_page()->gap_count++;
}

static uint64_t plot_hash(const char *name)
{
    uint64_t hash = 1;
    for (; name && *name; name++)
        hash = (hash ^ (uint8_t)*name) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash | (UNIT_MASK + 1)) & ~UNIT_MASK;
}

void sonde_zones_set_unit_(const char *name, enum sonde_unit unit)
{
    uint64_t hash = plot_hash(name);
    for (size_t i = 0; i < PLOTS_WITH_UNITS; i++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&plot_units[i], &held, hash) ||
            (held & ~UNIT_MASK) == hash) {
            plot_units[i] = hash | (unit & UNIT_MASK);
            return;
        }
    }
}

void sonde_zones_plot_(const char *name, double value)
{
    struct zone_record record = {RECORD_PLOT};
    memcpy(&record.first, &value, sizeof value);
    uint64_t hash = plot_hash(name);
    for (size_t i = 0; i < PLOTS_WITH_UNITS && plot_units[i]; i++)
        if ((plot_units[i] & ~UNIT_MASK) == hash)
            record.second = plot_units[i] & UNIT_MASK;
    sonde_record(record, plain_text(name, SONDE_WHOLE_TEXT));
}

void sonde_zones_name_thread_(const char *name)
{
    struct pen *pen = &own_pen;
    strncpy(pen->name, name ?: "", sizeof pen->name - 1);
    system_call(SYS_prctl, PR_SET_NAME, pen->name);
    if (SONDE_IS_RECORDING)
        sonde_record((struct zone_record){RECORD_THREAD_NAME},
                     plain_text(pen->name, SONDE_WHOLE_TEXT));
}
