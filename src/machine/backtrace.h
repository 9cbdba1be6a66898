// From a thread's registers and stack to a stack in the profile.
//
// Every return address must lie in mapped code and follow a call. Where one does not, or the way
// on is unknown, the stack gets the root MARKER_TRUNCATED: a frame is never guessed.
#pragma once

#include "machine/machine.h"
#include "unwind/unwind.h"

enum backtrace_end {
    BACKTRACE_WHOLE,
    BACKTRACE_LACKS_MEMORY, // more of the stack would have led further
    BACKTRACE_STUCK,
};

// A backtrace is built from the inside out: begin, the kernel's frames, the user's, then end.
void backtrace_begin(struct machine *machine);

// A chain is 64-bit addresses, innermost first; only the first is not a return address.
void backtrace_add_kernel(struct machine *machine, struct bytes chain);

enum backtrace_end backtrace_add_user(struct machine *machine, struct process *process,
                                      const struct registers *registers,
                                      const struct stack_memory *memory);
// The same from a frame that a walk has come to.
enum backtrace_end backtrace_add_walk(struct machine *machine, struct process *process,
                                      const struct walk *walk);

// For a chain that something else has walked, such as the kernel along frame pointers.
// It is whole if it ends at a thread's entry.
enum backtrace_end backtrace_add_chain(struct machine *machine, struct process *process,
                                       struct bytes chain);

// For one address of a stack that something else has walked. Its frame is 0 if there is no code
// there, or if no call can return there.
struct code_place backtrace_place(struct machine *machine, struct process *process, uint64_t pc,
                                  bool is_in_call);

// `root` is a marker to put outermost, or NULL.
stack_id backtrace_end(struct machine *machine, const char *root);
