// Code without hooks, such as qsort(), usually calls back from where it did the last time, or from
// near there. So each thread keeps a trail: the frames of its last callback, and the words of the
// stack that unwinding them read. While those words are the same, so are the frames.
#pragma once

#include "calls/paths.h"
#include "calls/places.h"

// The path of the function that is running there. NULL if anything on the way is not known yet.
struct call_path *callback_caller(uint64_t pc, uint64_t sp, uint64_t fp);

void callbacks_forget_thread(void);
// In every thread, since other code may come to lie at the same addresses.
void callbacks_forget_code(void);
