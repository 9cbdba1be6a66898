// What to call things. None of this text is escaped.
#pragma once

#include "profile/profile.h"

// Adds a demangled name without its C++ parameter lists and the qualifiers after them:
// `ns::f(int) const::{lambda(char)#1}::operator()(char)` gives `ns::f::{lambda#1}::operator()`.
// Template arguments, `(anonymous namespace)` and Go's `pkg.(*T).Method` stay whole.
void name_shorten(struct buffer *into, const char *text, size_t length);

// Adds a name with the arguments of its templates left out, as in `std::vector<>::push_back`.
void name_drop_templates(struct buffer *into, const char *text, size_t length);

// In full; "[unknown]" for function 0.
const char *function_name(const struct profile *profile, function_id function);
void function_short_name(struct buffer *into, const struct profile *profile, function_id function);
// The base name of its file, or "".
const char *module_name(const struct profile *profile, module_id module);
const char *metric_name(const struct profile *profile, metric_id metric);
// A stored value with its metric's decimals applied.
double metric_real(const struct profile *profile, metric_id metric, int64_t value);
// Its own name or else that of the nearest track above it, or "".
const char *track_name(const struct profile *profile, track_id track);

// The track itself or the nearest above it that is of that kind, or 0.
track_id track_ancestor(const struct profile *profile, track_id track, enum track_kind kind);

// By track: the first track that has the same name. The caller frees it.
track_id *tracks_first_of_name(const struct profile *profile);

bool function_is_marker(const struct profile *profile, function_id function, const char *marker);

// The innermost function of a stack, which may be an inlined one.
static inline function_id stack_function(const struct profile *profile, stack_id stack)
{
    const struct frame *frame = &profile->frames.items[profile->stacks.items[stack].frame];
    return profile->sites.items[frame->site].function;
}

// By stack: whether it starts with that marker, or has it second, as after the thread's name in
// folded text. NULL if none does; else the caller frees it.
bool *stacks_under_marker(const struct profile *profile, const char *marker);
