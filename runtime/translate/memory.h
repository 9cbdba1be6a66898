// The engine's own memory, which lies far from the program's, and its way into the program's.
#pragma once

#include "base/compiler.h"

#define PAGE 4096UL
#define ROUND_UP(size, unit) (((size) + (unit)-1) & ~((uint64_t)(unit)-1))

// Zeroed, and never freed. Any thread may call these; they end the process if there is no memory.
void *memory_take(size_t size);
void *pages_take(size_t size);
// For pages that will all be used: one system call costs less than a fault for each.
void *pages_take_filled(size_t size);
void pages_free(void *pages, size_t size);

// False if the program's memory faults.
MUST_USE bool guest_read(void *to, uint64_t from, size_t size);
MUST_USE bool guest_write(uint64_t to, const void *from, size_t size);
// 0, or minus the errno that the kernel would give.
MUST_USE long guest_read_string(char *to, uint64_t from, size_t capacity);

// The engine's program, then what memory_take() gives, then what pages_take() gives.
#define ENGINE_ADDRESS 0x580000000000
#define ARENA_ADDRESS 0x590000000000
#define ARENA_SIZE (32768 * MIB)
#define PAGES_ADDRESS 0x5a0000000000
#define ENGINE_END 0x5f0000000000
