// Finds the calling thread's stack, and gives it a number that the recorder understands.
//
// One allocation's stack mostly ends as the last one's did. So the walk stops at a frame that the
// last one went through with the same registers, provided that every word that it read from there
// on still has its value: walking on could only find the same frames again.
#pragma once

#include "heap/mirror.h"
#include "heap/readable.h"
#include "unwind/rule.h"

#define TRACER_DEPTH 16384 // the outer frames of a deeper stack are cut off
#define TRACER_MOST_RULES (1 << 16)
#define TRACER_MOST_NODES (1 << 19)

// One that the present walk has met.
struct fresh_frame {
    uint64_t sp, pc, fp;
    uint64_t fp_slot; // where it has saved its caller's frame pointer, or 0
    bool uses_fp;     // to find its caller
    bool is_in_call;
};

// One of the last stack.
struct kept_frame {
    uint64_t sp, pc, fp;
    uint64_t path_hash; // of it and its callers
    uint32_t node;
    uint32_t proof_count; // the first so many proofs lead from here to the stack's end
    bool needs_fp;        // the way from here to the end depends on the frame pointer
};

// An open hash table of which only the first `size` entries are in use. Once half full it starts
// anew, larger if it can, so a thread touches as much memory as its stacks need.
struct fill {
    uint32_t size, count;
};

// It is large, and must start as untouched, zeroed pages.
struct tracer {
    unsigned generation; // of the objects
    uint32_t kept_count;
    bool has_gap, gap_is_in_call; // the last walk was stuck at its outermost frame
    struct fill rule_fill, node_fill;
    struct readable readable;
    struct kept_frame kept[1 + TRACER_DEPTH]; // outermost first, after a zeroed one
    struct fresh_frame fresh[TRACER_DEPTH];   // innermost first
    struct proof {
        const uint64_t *slot;
        uint64_t value;
    } proofs[2 * TRACER_DEPTH];
    struct cached_rule {
        uint64_t address;
        struct rule rule;
        uint32_t caller; // the entry that came next last time
    } rules[TRACER_MOST_RULES];
    struct cached_node {
        uint64_t pc;
        uint32_t link; // as the size of a HEAP_FRAME
        uint32_t node;
    } nodes[TRACER_MOST_NODES];
    struct mirror mirror;
};

// `frame` is the __builtin_frame_address(0) of a function that is running, where the stack begins.
// The runtime's own frames are left out. Returns the node, for the event that is written next.
uint32_t tracer_trace(struct tracer *tracer, struct journal *journal, const uint64_t *frame);
