// What `-x` and `#pragma D option` set.
#pragma once

#include "base/error.h"

// A flag is 0 or 1.
struct script_options {
    uint64_t quiet, flow_indent, default_arguments, allow_no_match;
    uint64_t sort_by_key, sort_reversed, sort_column, sort_key;
    uint64_t string_size;
    uint64_t buffer_size; // 0 for one that suits the script
    uint64_t aggregation_size, variable_size;
    uint64_t kernel_frames, user_frames, user_stack_size, stack_indent;
};

extern const struct script_options default_script_options;

// `setting` is like "quiet" or "bufsize=16m".
MUST_USE struct error *script_options_set(struct script_options *options, const char *setting);
