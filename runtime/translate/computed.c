#include "translate/computed.h"

#include "translate/cache.h"
#include "translate/calls.h"
#include "translate/exits.h"
#include "translate/open_calls.h"
#include "translate/operands.h"
#include "translate/paths.h"

#define MAX_CHAINED 3
#define TABLE_SIZE 256

struct computed_site {
    struct routine_record *routine;
    struct code_position position;
    bool is_call;
    register_set spilled; // RAX holds the target, and RCX is free
    unsigned check_count;
    uint8_t *jump; // the latest in the chain, or the way into the table
    uint8_t *first_jump;
    const uint8_t *miss;
    const uint8_t **table;
};

void emit_computed(struct translation *translation, bool is_call)
{
    borrow(translation, RAX);
    emit_computed_target(translation);
    if (is_call)
        emit_push_of_call(translation);
    borrow(translation, RCX);
    struct computed_site *site = memory_take(sizeof *site);
    *site = (struct computed_site){translation->routine, site_of(translation->current), is_call,
                                   translation->spilled, .miss = translation->aside};
    emit_alignment_for_patch(translation, JUMP_SIZE);
    site->jump = site->first_jump = emit_jump(translation, ALWAYS, site->miss);
    emit_switch_stream(translation);
    emit_memory(translation, OP_STORE, RAX, THREAD_FIELD(value));
    give_back(translation);
    emit_exit(translation, exit_create((struct exit){EXIT_COMPUTED, .site = site}));
    emit_switch_stream(translation);
}

static uint8_t hash_of(uint64_t target)
{
    uint64_t hash = 0;
    __asm__("crc32q %1, %0" : "+r"(hash) : "r"(target));
    return (uint8_t)hash;
}

static void add_table(struct computed_site *site)
{
    site->table = cache_take_data(TABLE_SIZE * sizeof *site->table);
    for (size_t i = 0; i < TABLE_SIZE; i++)
        site->table[i] = site->miss;
    struct translation *translation = cache_open();
    const uint8_t *start = translation->at;
    emit_memory(translation, OP_STORE, RAX, THREAD_FIELD(value));
    emit_constant(translation, RCX, 0);
    EMIT(translation, 0xf2, 0x48, 0x0f, 0x38, 0xf1, 0xc8); // crc32q %rax, %rcx
    emit_registers(translation, 0x0fb6, RCX, RCX);
    emit_constant(translation, RAX, (uint64_t)site->table);
    emit_memory(translation, OP_LOAD, RCX, AT_INDEX(RAX, RCX, 8, 0));
    emit_memory(translation, OP_LOAD, RAX, THREAD_FIELD(value));
    emit_registers(translation, 0xff, 4, RCX); // jmp
    cache_close(translation);
    patch_in_jump(site->first_jump, start);
}

static void add_check(struct computed_site *site, uint64_t target, bool changes_path)
{
    if (site->check_count++ == MAX_CHAINED)
        add_table(site);
    const uint8_t **bucket = site->table ? &site->table[hash_of(target)] : NULL;
    struct translation *translation = cache_open();
    const uint8_t *start = translation->at;
    translation->borrowed = translation->spilled = site->spilled;
    if (target <= INT32_MAX) {
        emit_memory(translation, OP_LEA, RCX, AT(RAX, -target));
    } else {
        emit_constant(translation, RCX, -target);
        emit_memory(translation, OP_LEA, RCX, AT_INDEX(RCX, RAX, 1, 0));
    }
    uint8_t *matches = emit_short_jump(translation, SHORT_IF_RCX_ZERO);
    emit_alignment_for_patch(translation, JUMP_SIZE);
    uint8_t *onward = emit_jump(translation, ALWAYS, bucket ? *bucket : site->miss);
    short_jump_land(translation, matches);
    if (changes_path) {
        emit_step(translation, site->routine, site->position, target,
                  site->is_call ? ENTERED_BY_CALL : ENTERED_BY_COMPUTED_JUMP);
    } else {
        give_back(translation);
        emit_link(translation, ALWAYS, target, site->routine);
    }
    cache_close(translation);
    if (bucket)
        __atomic_store_n(bucket, start, __ATOMIC_RELEASE);
    else
        link_aim(site->jump, start);
    site->jump = onward;
}

void computed_miss(struct thread *thread, struct computed_site *site)
{
    // A jump out of its frame gets no check, since where it belongs depends on the stack.
    if (!site->is_call && open_calls_jump(thread))
        return;
    bool changes_path = site->is_call || is_tail_call(site->routine, thread->pc);
    add_check(site, thread->pc, changes_path);
    if (changes_path)
        path_follow(thread, &(struct path_step){routine_at(thread->pc), site->position,
                                                site->is_call ? ENTERED_BY_CALL
                                                              : ENTERED_BY_COMPUTED_JUMP});
}
