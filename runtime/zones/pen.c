#include "zones/pen.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "system_call.h"

#define LONGEST_RECORD (1 + RECORD_WORDS + RECORD_MAX_TEXT / sizeof(uint64_t))
// For what may follow one look at the limit: a stall or a join, a description and an event.
#define WRITING_MARGIN (3 * LONGEST_RECORD)
#define END_RESERVE (16 * KIB)
#define WORDS_BETWEEN_LOOKS (16 * KIB)

// Waiting for room would give a game a slow frame that it does not have by itself. But a loop of
// little else than marks fills its ring within one of the scheduler's slices, and would lose zones
// to every hiccup. So each word earns this much waiting, and the time that passes uses that up.
#define PATIENCE_PER_WORD 200
// Less than this was earned by a burst within a frame.
#define LEAST_PATIENCE (50 * MILLISECOND)
#define MOST_PATIENCE (250 * MILLISECOND)
#define STALL_STEP (50 * MICROSECOND)

static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static void copy_in(struct zone_ring *ring, uint64_t *offset, const void *data, size_t size)
{
    size_t at = *offset % sizeof ring->words, fitting = MIN(size, sizeof ring->words - at);
    if (fitting)
        memcpy((char *)ring->words + at, data, fitting);
    if (size > fitting)
        memcpy(ring->words, (const char *)data + fitting, size - fitting);
    *offset += size;
}

uint32_t sonde_pen_write(struct pen *pen, struct zone_record record, struct record_text text)
{
    uint64_t start = (pen->head + 1) * sizeof(uint64_t), end = start + sizeof record;
    for (size_t i = 0; i < text.count; i++) {
        copy_in(pen->ring, &end, text.parts[i].data,
                MIN(text.parts[i].size, RECORD_MAX_TEXT / text.count - 1));
        copy_in(pen->ring, &end, "", 1);
    }
    record.text_size = end - start - sizeof record;
    uint32_t words = (end - start + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    copy_in(pen->ring, &start, &record, sizeof record);
    uint32_t key = zone_key_at(pen->head);
    pen_stamp(pen, WORD_RECORD, words, 1 + words, pen->uses_tsc);
    return key;
}

void sonde_pen_count_drop(struct pen *pen, bool is_zone)
{
    if (!pen->ring)
        zones_page()->ringless_events++;
    else if (is_zone)
        pen->ring->dropped_zones++;
    else
        pen->ring->dropped_events++;
}

static struct pen_look take_look(const struct pen *pen)
{
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    uint64_t cpu_time = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
                        (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND;
    return (struct pen_look){pen->head, clock_now(), cpu_time, usage.ru_nvcsw};
}

static void update_patience(struct pen *pen)
{
    struct pen_look last = pen->last_look;
    if (pen->has_given_up && pen->head == last.head)
        return;
    struct pen_look now = pen->last_look = take_look(pen);
    // A thread that was only pushed off its CPU marks as densely as ever.
    uint64_t passed =
        now.sleeps == last.sleeps ? now.cpu_time - last.cpu_time : now.time - last.time;
    uint64_t earned = pen->patience + (now.head - last.head) * PATIENCE_PER_WORD;
    pen->patience = MIN(earned - MIN(passed, earned), MOST_PATIENCE);
}

static bool has_room(struct pen *pen)
{
    update_patience(pen);
    atomic_store_explicit(&pen->ring->cpu, sched_getcpu() + 1, memory_order_relaxed);
    pen->limit = MIN(pen->ring->tail + RING_WORDS - END_RESERVE - WRITING_MARGIN,
                     pen->head + WORDS_BETWEEN_LOOKS);
    pen->quick_limit = pen->uses_tsc ? pen->limit : 0;
    return pen->head < pen->limit;
}

// Returns when the wait began, or 0 if there was none.
static uint64_t await_room(struct pen *pen)
{
    if (has_room(pen) || pen->has_given_up)
        return 0;
    uint64_t start = pen->patience >= LEAST_PATIENCE ? ticks_read(pen->uses_tsc) : 0;
    while (start && pen->patience && zones_page()->is_recording && !has_room(pen))
        system_call(SYS_nanosleep, &(struct timespec){.tv_nsec = STALL_STEP});
    if (pen->head >= pen->limit)
        sonde_process_check_recorder();
    return start;
}

static void join(struct pen *pen, uint32_t session)
{
    char kernel_name[16] = "";
    system_call(SYS_prctl, PR_GET_NAME, kernel_name);
    for (size_t slot = 0; slot < RING_SITE_SLOTS; slot++)
        atomic_store_explicit(&pen->ring->sites[slot], NULL, memory_order_relaxed);
    pen->session = session;
    sonde_pen_write(pen, (struct zone_record){RECORD_JOIN, .key = session, system_call(SYS_gettid)},
                    plain_text(*pen->name ? pen->name : kernel_name, SONDE_WHOLE_TEXT));
}

static bool take_ring(struct pen *pen)
{
    pen->ring = pen->has_given_up ? NULL : sonde_process_take_ring();
    pen->has_given_up = !pen->ring;
    if (!pen->ring)
        return false;
    pen->head = pen->ring->head;
    pen->last_look = take_look(pen);
    if (has_exit_key)
        pthread_setspecific(exit_key, pen);
    return true;
}

bool sonde_pen_prepare(struct pen *pen)
{
    uint32_t session = zones_page()->session;
    if (pen->session == session && pen->head < pen->limit)
        return true;
    if (!pen->ring && !take_ring(pen))
        return false;
    pen->uses_tsc = zones_page()->invitation.uses_tsc;
    uint64_t stall_start = await_room(pen);
    pen->has_given_up = pen->head >= pen->limit;
    if (pen->session != session && !pen->has_given_up)
        join(pen, session);
    if (stall_start && pen->session == session && sonde_pen_prepare_end(pen))
        sonde_pen_write(pen, (struct zone_record){RECORD_STALL, .first = stall_start},
                        (struct record_text){0});
    return !pen->has_given_up;
}

bool sonde_pen_prepare_end(struct pen *pen)
{
    return pen->head < pen->limit || has_room(pen) || pen->head < pen->limit + END_RESERVE;
}

static void on_thread_exit(void *argument)
{
    struct pen *pen = argument;
    if (!pen->ring)
        return;
    pen_pick_up(pen);
    if (sonde_pen_prepare_end(pen))
        sonde_pen_write(pen, (struct zone_record){RECORD_LEAVE}, (struct record_text){0});
    pen->ring->is_taken = false;
    pen_forget_ring(pen);
    pen_put_down(pen);
}

void sonde_pens_start(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

// After dlclose(), an ending thread would call code that is gone.
static __attribute__((destructor(101))) void delete_exit_key(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}
