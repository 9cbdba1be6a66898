// Code without hooks, such as qsort(), usually calls back from where it did the last time.
// Checking that is much faster than unwinding anew.
#pragma once

#include "calls/paths.h"
#include "calls/places.h"

// The path of `caller`, if its frames are those of the last call with this slot or below. Else
// NULL.
struct call_path *callback_caller(struct frame_state caller);
