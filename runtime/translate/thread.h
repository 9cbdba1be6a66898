// The engine's state for one thread of the program. GS points at it; FS stays the program's.
#pragma once

#include "translate/layout.h"
#include "translate/map.h"
#include "translate/shared.h"

#define TOOL_STATE_SIZE 512

// The kernel's, which differs from the C library's.
struct signal_stack {
    uint64_t base;
    int flags;
    uint64_t size;
};

// A call that has not returned.
struct open_call {
    uint64_t slot;            // where its return address lies
    uint64_t return_address;  // the program's
    const void *return_code;  // its translation
    struct path_record *path; // the caller's
};

struct thread {
    // layout.h has the offsets of these.
    uint64_t spills[16];    // of borrowed registers
    uint64_t registers[16]; // the program's, while the engine runs
    uint64_t flags, spilled_flags;
    struct thread *self;
    uint64_t exit;      // why translated code left: see exit_number()
    const void *resume; // where it goes on
    uint64_t value;     // for an emitted call, or the target of a computed jump
    uint8_t *stack_top;
    struct open_call *top_call;
    volatile bool is_in_engine;
    volatile bool has_signal; // one waits for a boundary, and the others are blocked meanwhile

    struct path_record *path;
    uint64_t pc;      // while the engine runs
    uint64_t fs_base; // as arch_prctl() or clone() last set it
    // Emitted code reaches a tool's part at IN_THREAD(TOOL_STATE(id) + offset).
    _Alignas(64) uint8_t tool_state[TOOL_ID_COUNT][TOOL_STATE_SIZE];

    struct slab slab;
    struct map paths, tallies;
    struct root_record *root, *other_root;
    struct open_call *calls;
    bool is_toggled; // by the program's request
    uint32_t epoch;  // of the state of collection that it has seen

    _Alignas(8) uint8_t signal_info[128];
    uint64_t signal_mask;  // the program's, while `has_signal`
    uint64_t waiting_mask; // the one that a system call has put in its place
    bool has_waiting_mask;
    struct signal_stack signal_stack; // the program's
    struct signal_action *actions;
    struct signal_action *own_actions; // for a child that shares memory, but not handlers
    void *exec_memory;
    size_t exec_memory_size;
    struct process_record *process;
    uint64_t clone_flags; // that made it
    struct thread *next;
    volatile int is_taken;
};

#define TOOL_STATE(id) (offsetof(struct thread, tool_state) + (size_t)(id)*TOOL_STATE_SIZE)

static inline struct thread *this_thread(void)
{
    struct thread *thread;
    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

// One that an ended thread has left, or a new one.
struct thread *thread_take(void);
// Makes it the running thread's, with all signals blocked.
void thread_bind(struct thread *thread);
// Where the engine's handler runs.
struct signal_stack thread_own_signal_stack(const struct thread *thread);
// In a forked child, which has no other thread.
void thread_free_others(const struct thread *survivor);
// Whether the address lies just past its room for open calls.
bool thread_is_guard(const struct thread *thread, uint64_t address);
