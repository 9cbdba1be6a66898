// The ways out of translated code. Each is a stub in the cold stream, which names its reason and
// enters the engine.
#pragma once

#include "translate/emit.h"
#include "translate/memory.h"

enum exit_kind {
    EXIT_NONE,         // the thread's `pc` is set
    EXIT_LINK,         // to `target`; `jump` can then be aimed straight at its translation
    EXIT_COMPUTED,     // from `site`, to the thread's `value`
    EXIT_RETURN,       // that the latest open call does not explain; it pops `target` more bytes
    EXIT_AFTER_RETURN, // from a call that has no translation to return to
    EXIT_HANDLER,      // into a signal's handler at `pc`, from the address in `value`
    EXIT_AFTER_HANDLER,
    EXIT_CHANGED,     // the bytes of the block at `jump` are not those that were translated
    EXIT_SYSTEM_CALL, // `target` is the next instruction, and `jump` leads there
    EXIT_REQUEST,     // of valgrind.h; likewise
    EXIT_UNSUPPORTED, // the instruction at `target`, called `name`
};

struct exit {
    enum exit_kind kind;
    uint64_t target;
    uint8_t *jump;
    union {
        struct computed_site *site;
        const char *name;
    };
};

struct exit *exit_create(struct exit exit);

// What fits into one immediate.
static inline uint32_t exit_number(const struct exit *exit)
{
    return ((uint64_t)exit - ARENA_ADDRESS) / 8;
}

static inline const struct exit *exit_of_number(uint32_t number)
{
    return (const struct exit *)(ARENA_ADDRESS + (uint64_t)number * 8);
}

// Nothing may be borrowed.
void emit_exit(struct translation *translation, const struct exit *exit);
// Outside any translation.
uint8_t *exit_stub_create(struct exit exit);
// A jump to the program's `target` in that routine, by way of the engine until that is translated.
uint8_t *emit_link(struct translation *translation, enum condition condition, uint64_t target,
                   const struct routine_record *routine);
void link_aim(uint8_t *jump, const uint8_t *code);

// For a thread that comes to engine_resume() with a reason that has no details.
void exits_init(void);
uint32_t plain_exit(enum exit_kind kind);
