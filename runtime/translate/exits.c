#include "translate/exits.h"

#include "translate/cache.h"
#include "translate/thread.h"
#include "translate/translate.h"

struct exit *exit_create(struct exit exit)
{
    struct exit *created = memory_take(sizeof exit);
    *created = exit;
    return created;
}

void emit_exit(struct translation *translation, const struct exit *exit)
{
    emit_memory(translation, 0xc7, 0, THREAD_FIELD(exit));
    emit_32(translation, exit_number(exit));
    emit_jump(translation, ALWAYS, cache_gates.enter);
}

uint8_t *exit_stub_create(struct exit exit)
{
    struct translation *translation = cache_open();
    uint8_t *stub = translation->aside;
    emit_switch_stream(translation);
    emit_exit(translation, exit_create(exit));
    emit_switch_stream(translation);
    cache_close(translation);
    return stub;
}

uint8_t *emit_link(struct translation *translation, enum condition condition, uint64_t target,
                   const struct routine_record *routine)
{
    const struct block *known = block_find(target, routine);
    if (known)
        return emit_jump(translation, condition, known->door);
    emit_alignment_for_patch(translation, JUMP_SIZE + (condition != ALWAYS));
    uint8_t *jump = emit_jump(translation, condition, translation->aside);
    emit_switch_stream(translation);
    emit_exit(translation, exit_create((struct exit){EXIT_LINK, target, jump}));
    emit_switch_stream(translation);
    return jump;
}

void link_aim(uint8_t *jump, const uint8_t *code)
{
    if (*jump == JUMP_OPCODE && code == jump + JUMP_SIZE)
        patch_in_nop(jump);
    else if (*jump == JUMP_OPCODE || jump[1] != 0x1f) // another thread may have made it that nop
        jump_aim(jump, code);
}

static struct exit *plain_exits[EXIT_UNSUPPORTED];

void exits_init(void)
{
    for (size_t kind = 0; kind < ARRAY_LENGTH(plain_exits); kind++)
        plain_exits[kind] = exit_create((struct exit){kind});
}

uint32_t plain_exit(enum exit_kind kind)
{
    return exit_number(plain_exits[kind]);
}
