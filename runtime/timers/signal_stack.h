// A stack for each thread's signals, since a small thread or coroutine has no room for the
// kernel's signal frame. sigaltstack() does not show it, and it yields to the program's own.
#pragma once

// NULL if there is no memory. Until it is used, the stack may hold anything.
void *signal_stack_create(void);
void signal_stack_destroy(void *stack);

// For the calling thread, which takes the stack over. It may be NULL.
void signal_stack_use(void *stack);
// At the thread's end.
void signal_stack_release(void);
