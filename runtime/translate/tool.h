// What the engine offers its tools. A tool sees each block once, when it is translated, and may
// put code before any of its instructions.
//
// There is no C library, no thread-local storage and no floating point in here: the program's
// vector registers stay in place while a tool's C runs. The hooks that take a `struct translation`
// run under the engine's lock.
#pragma once

#include "translate/block.h"
#include "translate/emit.h"
#include "translate/thread.h"

struct tool {
    // Once in each program, with the tool's part of the board's `tool_settings`.
    void (*start)(const void *settings);
    // On the new thread, before it runs. Its part of `tool_state` is zeroed, or as an ended thread
    // left it, so that memory can be used again. Also in a forked child, with its parent's.
    void (*start_thread)(struct thread *thread);
    // Before any code of the block is emitted: the place for block_weigh().
    void (*study)(struct translation *translation);
    // Emits code to run before that instruction. What it borrows is given back after it returns.
    void (*instrument)(struct translation *translation, const struct instruction *instruction);
    // For a block that ends in a conditional branch: emits code for one of its two ways on.
    void (*instrument_branch)(struct translation *translation, bool is_taken);
    // A signal has left the block before that instruction ran, but after the first was
    // instrumented.
    void (*abandon)(struct thread *thread, const struct block *block, unsigned index);
    // A request of valgrind.h: its number and five arguments. True if it has set the result.
    bool (*answer)(struct thread *thread, const uint64_t *request, uint64_t *result);
};

// By `enum tool_id`. Any hook may be NULL.
extern const struct tool *const tools[TOOL_ID_COUNT];

#define FOR_EACH_TOOL_WITH(tool, hook)                                                             \
    for (const struct tool *const *tool = tools; tool < tools + TOOL_ID_COUNT; tool++)             \
        if (board->uses_tool[tool - tools] && (*tool)->hook)

// Counting; both end up in the profile by call path and instruction.

// Each run of the instruction costs so much, which takes no time at all. Only from `study`.
void block_weigh(struct translation *translation, const struct instruction *instruction,
                 enum counted_metric metric, uint32_t amount);
// For costs that are known only at run time: the counts, by `enum counted_metric`, of an
// instruction on the thread's present path. It takes a hash look-up; they stay where they are.
int64_t *tally_of(struct thread *thread, struct code_position position);
