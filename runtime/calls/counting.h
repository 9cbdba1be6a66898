// Where hooks.S goes on. `hook_slot` holds the hook's own return address, and `fp` is the frame
// pointer as the hook found it.
#pragma once

#include "wire/calls.h"

// For any call. `function` is what a HOOK_PAIRED was told, or 0.
void count_slowly(int hook_kind, const uint64_t *hook_slot, uint64_t fp, uint64_t function);

void enter_function(uint64_t function, uint64_t call_site, const uint64_t *hook_slot, uint64_t fp);
void leave_function(uint64_t function, uint64_t call_site, const uint64_t *hook_slot);

// Until one is met, the stack alone tells which calls are open.
extern bool has_inlined_calls __attribute__((visibility("hidden")));
// Gives the present frames the inlined calls that they had when `earlier` was the current path.
void resume_paths(const struct call_path *earlier);
