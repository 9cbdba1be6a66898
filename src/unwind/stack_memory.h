// The unwinder's only view of the target's memory.
#pragma once

#include <string.h>

#include "base/compiler.h"

struct stack_memory {
    uint64_t address; // of the first byte of `copy`
    struct bytes copy;
    // For words outside the copy; it may be NULL.
    bool (*read_beyond)(void *context, uint64_t address, uint64_t *word);
    void *context;
    // If it is not NULL, it stands in for `read_beyond` where a word is only looked at, and is no
    // return address or saved register.
    bool (*glance_beyond)(void *context, uint64_t address, uint64_t *word);
};

static inline bool stack_memory_read(const struct stack_memory *memory, uint64_t address,
                                     uint64_t *word)
{
    uint64_t offset = address - memory->address;
    if (LIKELY(offset < memory->copy.size && memory->copy.size - offset >= sizeof *word)) {
        memcpy(word, memory->copy.data + offset, sizeof *word);
        return true;
    }
    return memory->read_beyond && memory->read_beyond(memory->context, address, word);
}

static inline struct stack_memory stack_memory_for_glances(const struct stack_memory *memory)
{
    struct stack_memory glanced = *memory;
    glanced.read_beyond = memory->glance_beyond ?: memory->read_beyond;
    return glanced;
}
