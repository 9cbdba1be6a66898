// What hooks.S knows of the C structures, which assert it.
#pragma once

#define PATH_COUNT 0
#define PATH_SLOT 8
#define PATH_HOOK 16
#define PATH_CALLER 32
#define PATH_CALLEES 40
#define PATH_SIBLINGS 48
// The lowest bits of a hook's address vary least, since functions are aligned.
#define HOOK_SHIFT 4

#define PLACE_PC 0
#define PLACE_NEXT 8
#define PLACE_DISTANCE 16
#define PLACE_USES_FP 24
#define PLACE_BUCKETS (1 << 17)

#define HOOK_MCOUNT 0 // after the prologue, in a function that keeps a frame pointer
#define HOOK_FENTRY 1 // before the prologue
#define HOOK_PAIRED 2 // anywhere, and with an exit hook to match
