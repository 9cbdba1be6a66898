// The loaded ELF objects, found without the loader's lock.
#pragma once

#include "heap/journal.h"
#include "unwind/cfi.h"

struct object {
    uint64_t start, end; // both 0 if there is none
    struct cfi cfi;      // by addresses in the process
    const void *link_map;
};

// It changes when an object is unloaded, and with it what any address may mean.
extern __attribute__((visibility("hidden"))) atomic_uint objects_generation;

struct object object_at(uint64_t address);

static inline bool object_contains(const struct object *object, uint64_t address)
{
    return address - object->start < object->end - object->start;
}

// Sends the process's mappings unless the recorder knows of this object.
void object_announce(const struct object *object, struct journal *journal);
// For those that the program started with, which are in the mappings that every process sends.
void objects_mark_announced(void);
