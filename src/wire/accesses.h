// The trace that translated code writes for `count --cache`, and that sonde simulates.
//
// A thread fills chunks with two lists: the blocks that it entered, and its accesses to memory.
// The Nth access that is marked as a start is the first of the Nth block that is marked as having
// any. A zero always follows the last of each list, so the trace of a thread that was killed can be
// read to its end.
//
// Instruction fetches are accesses too, but most are left out: fetching the line that its set saw
// last changes nothing. The others come with a block of their own, which ends in no branch.
#pragma once

#include "wire/segment.h"

// An access is a word: a 48-bit address, and a tag above it.
#define ACCESS_TAG_SHIFT 48
#define ACCESS_SIZE_SHIFT 50        // 6 bits: the size less one
#define ACCESS_INSTRUCTION_SHIFT 56 // 7 bits: the instruction's place in its block
#define ACCESS_STARTS_BLOCK_SHIFT 63

#define ACCESS_MAX_SIZE 64
#define ACCESS_LAST_INSTRUCTION 127 // stands for a block's last, whatever its place

enum access_kind {
    ACCESS_END,
    ACCESS_DATA,
    ACCESS_FETCH,
    ACCESS_VARYING, // its size is an element's, and a `struct varying_access` follows
};

static inline uint64_t access_tag(enum access_kind kind, unsigned size, unsigned instruction)
{
    return (uint64_t)kind << ACCESS_TAG_SHIFT | (uint64_t)(size - 1) << ACCESS_SIZE_SHIFT |
           (uint64_t)instruction << ACCESS_INSTRUCTION_SHIFT;
}

enum varying_form {
    VARYING_ARITHMETIC, // a mask chooses the lanes; memory, if any, is traced as usual
    VARYING_ELEMENTS,   // it also chooses the elements that are read or written
    VARYING_PACKED,     // as many elements as it has bits, side by side
    VARYING_SCATTERED,  // each element has an index of its own
    VARYING_STRING,     // a repeated string instruction
};

enum varying_flags {
    VARYING_WRITES = 1,    // at the address; a string instruction, at its destination
    VARYING_SIGN_MASK = 2, // the mask is the signs of a vector's elements
    VARYING_WIDE_INDICES = 4,
    VARYING_SINGLE = 8, // its arithmetic is in single or half precision
    VARYING_DOWNWARD = 16,
};

// What only the registers tell of an instruction. Its `words` end where its form has no more.
struct varying_access {
    struct varying_shape {
        uint8_t form, flags;
        uint8_t words; // of the whole struct
        uint8_t lanes, flops_per_lane;
        uint8_t scale;
        uint16_t unused;
    } shape;
    union {
        struct {
            uint64_t mask[4];
            uint64_t indices[8];
        };
        struct {
            uint64_t source, destination; // 0 if it has none
            uint64_t count;
        } string;
    };
};

enum block_ending {
    ENDING_CERTAIN, // returns too: CPUs predict nearly all of them
    ENDING_CONDITIONAL,
    ENDING_INDIRECT,
};

// The low bits of addresses are enough to tell where a branch went.
#define OUTLINE_ADDRESS_BITS 19
#define OUTLINE_LENGTH_BITS 10
#define OUTLINE_LENGTH_SHIFT 3
#define OUTLINE_HAS_ACCESSES 4

struct traced_block {
    uint64_t path;  // its `struct path_record`
    uint32_t block; // its `struct outline_record`, in words from the start of the board
    uint32_t outline;
};

static inline uint32_t block_outline(uint64_t address, unsigned length, enum block_ending ending)
{
    return (uint32_t)address << (32 - OUTLINE_ADDRESS_BITS) | length << OUTLINE_LENGTH_SHIFT |
           ending;
}

// Translated code tests one byte of its cursors, so lists start at multiples of 64 KiB.
#define LIST_SIZE (64 * KIB)
#define LIST_FULL_SIZE (56 * KIB) // the rest has room for any block
#define CHUNK_WORDS (LIST_SIZE / sizeof(uint64_t))
#define CHUNK_BLOCKS (LIST_SIZE / sizeof(struct traced_block))

struct trace_chunk {
    uint64_t accesses[CHUNK_WORDS];
    struct traced_block blocks[CHUNK_BLOCKS];
};

#define RING_CHUNKS 32
#define MAX_RINGS 4096
#define TRACE_ADDRESS 0x578000000000

enum ring_state {
    RING_FREE,
    RING_CLAIMED,
    RING_OPEN
};

// One thread's at a time. Its process keeps it for later threads.
struct trace_ring {
    _Alignas(64) _Atomic uint32_t state;
    int32_t pid;      // 0 in another PID namespace
    uint64_t program; // the same for the rings that share a last-level cache
    _Atomic uint32_t filled;
    _Alignas(64) _Atomic uint32_t emptied;
    _Atomic uint32_t is_waiting; // a futex: the thread has no chunk left
};

struct trace_area {
    union {
        struct {
            struct shared_segment segment;
            _Alignas(64) _Atomic uint32_t ring_count; // none past these has been used
            _Atomic uint32_t is_idle;                 // a futex: the simulator has nothing to do
            _Atomic uint64_t program_count;
            struct trace_ring rings[MAX_RINGS];
        };
        uint8_t whole_lists[16 * LIST_SIZE];
    };
    struct trace_chunk chunks[MAX_RINGS][RING_CHUNKS];
};

_Static_assert(offsetof(struct trace_area, chunks) % LIST_SIZE == 0, "lists must be aligned");

// The tool's part of the board.
struct trace_settings {
    int32_t segment; // of the `struct trace_area`
    uint32_t line_size, instruction_sets;
};
