#include "translate/paths.h"

#include <string.h>

#include "translate/memory.h"
#include "translate/regions.h"

#define MAX_ADOPTED_DEPTH 4000

static const uint32_t group_sizes[SLOT_GROUPS] = SLOT_GROUP_SIZES;
static struct map routines;

// `jmp *address(%rip)`, perhaps after endbr64 and with the prefix bnd. A function that only jumps
// on looks the same, but has an unwind entry; the PLT's first stub shares that with the next.
bool is_stub_at(uint64_t address)
{
    enum {
        SHORT_STUB = 8
    };
    uint8_t code[SHORT_STUB];
    if (address % SHORT_STUB || !region_at(address) || !guest_read(code, address, sizeof code))
        return false;
    const uint8_t *at = code + (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0);
    at += *at == 0xf2;
    return at[0] == 0xff && at[1] == 0x25 &&
           (!is_function_start(address) || memcmp(code + 6, "\x66\x90", 2) == 0);
}

struct routine_record *routine_at(uint64_t entry)
{
    struct code_position position = region_position(entry ? region_at(entry) : NULL, entry);
    void **known = map_at(&routines, entry, position.mapping, 0);
    if (*known)
        return *known;
    struct routine_record *routine = record_create(&common_slab, RECORD_ROUTINE, sizeof *routine);
    routine->entry = entry;
    routine->position = position;
    routine->slot_count = memory_take(sizeof *routine->slot_count);
    routine->is_stub = position.mapping && is_stub_at(entry);
    return *known = routine;
}

bool routine_is_replaced(const struct routine_record *routine)
{
    const struct region *region = region_at(routine->entry);
    return region && region->mapping != routine->position.mapping;
}

uint32_t routine_add_slot(struct routine_record *routine)
{
    return (*routine->slot_count)++;
}

struct slot_place slot_place_of(uint32_t slot)
{
    if (slot < INLINE_SLOTS)
        return (struct slot_place){-1, slot};
    struct slot_place place = {0, slot - INLINE_SLOTS};
    for (; place.group < SLOT_GROUPS; place.index -= group_sizes[place.group++])
        if (place.index < group_sizes[place.group])
            return place;
    fail("one function ran more than a million different blocks of code");
}

int64_t *path_slot(struct thread *thread, struct path_record *path, uint32_t slot)
{
    struct slot_place place = slot_place_of(slot);
    if (place.group < 0)
        return &path->slots[place.index];
    int64_t **group = &path->groups[place.group];
    if (!*group) {
        struct record *record =
            record_create(&thread->slab, RECORD_SLOTS,
                          sizeof *record + group_sizes[place.group] * sizeof **group);
        *group = (int64_t *)(record + 1);
    }
    return *group + place.index;
}

static struct path_record *create(struct thread *thread, struct path_record *caller,
                                  const struct path_step *step)
{
    struct path_record *path = record_create(&thread->slab, RECORD_PATH, sizeof *path);
    path->caller = caller;
    path->routine = step->routine;
    path->site = step->site;
    path->entry = step->entry;
    const struct path_record *same = caller;
    while (same && same->routine != step->routine)
        same = same->caller;
    path->cycle = same ? caller->cycle : path;
    __atomic_store_n(&path->root, thread->root, __ATOMIC_RELEASE);
    return path;
}

struct path_record *path_at_root(struct thread *thread, struct routine_record *routine,
                                 enum path_entry entry)
{
    void **known = map_at(&thread->paths, (uint64_t)thread->root, (uint64_t)routine, entry);
    return *known = *known ?: create(thread, NULL, &(struct path_step){routine, .entry = entry});
}

static void **callee_of(struct thread *thread, const struct path_record *caller,
                        const struct path_step *step)
{
    uint64_t site = (uint64_t)step->site.mapping << 32 | step->site.offset;
    uint64_t pair = (uint64_t)caller->routine << 29 ^ (uint64_t)step->routine;
    return map_at(&thread->paths, (uint64_t)caller->cycle, site, pair);
}

static struct path_record *descend(struct thread *thread, struct path_record *caller,
                                   const struct path_step *step)
{
    void **known = callee_of(thread, caller, step);
    if (!*known && caller->caller && board->path_count++ >= board->path_limit) {
        caller = path_at_root(thread, caller->routine, ENTERED_UNSEEN);
        known = callee_of(thread, caller, step);
    }
    return *known = *known ?: create(thread, caller, step);
}

// An interpreter whose handlers jump to each other would otherwise have a path for each sequence.
static bool takes_place_of(const struct path_record *path, const struct path_step *step)
{
    return step->entry == ENTERED_BY_COMPUTED_JUMP && path->entry == ENTERED_BY_COMPUTED_JUMP &&
           !path->routine->is_stub && !path->caller->routine->is_stub;
}

void path_follow(struct thread *thread, const struct path_step *step)
{
    struct path_record *path = thread->path;
    thread->path = takes_place_of(path, step)
                       ? descend(thread, path->caller,
                                 &(struct path_step){step->routine, path->site, step->entry})
                       : descend(thread, path, step);
    thread->path->calls++;
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static struct path_record *adopt(struct thread *thread, struct path_record *path, unsigned depth)
{
    if (!path->caller || depth == MAX_ADOPTED_DEPTH)
        return path_at_root(thread, path->routine, path->caller ? ENTERED_UNSEEN : path->entry);
    struct path_record *own = map_get(&thread->paths, (uint64_t)thread->root, (uint64_t)path, 0);
    if (own)
        return own;
    own = descend(thread, adopt(thread, path->caller, depth + 1),
                  &(struct path_step){path->routine, path->site, path->entry});
    return *map_at(&thread->paths, (uint64_t)thread->root, (uint64_t)path, 0) = own;
}

struct path_record *path_adopt(struct thread *thread, struct path_record *path)
{
    return path->root == thread->root ? path : adopt(thread, path, 0);
}
