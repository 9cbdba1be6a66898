// What threads and frames are called in folded stacks and flame graphs. A label is safe on a
// terminal and holds no `;`.
#pragma once

#include "profile/profile.h"

enum fold_style {
    FOLD_SHORT,    // without parameter lists
    FOLD_VERBATIM, // for names that come from folded stacks
    FOLD_SCRIPT,   // as stackcollapse-perf.pl has them
};

struct fold_naming {
    enum fold_style style;
    bool pid, tid;    // `name-PID`, or `name-PID/TID`, for a thread
    bool kernel, jit; // `_[k]` and `_[j]` after such code
    bool addresses;   // `[module <address>]` for a frame that has no name
    bool lines;       // `:file:line` after a frame
    bool base_names;  // of those files
};

enum code_kind {
    CODE_PROGRAM,
    CODE_LIBRARY,
    CODE_KERNEL,
    CODE_GENERATED,
    CODE_GPU,
    CODE_UNKNOWN, // and markers
    CODE_THREAD,
    CODE_KINDS,
};

struct fold_label {
    uint32_t text; // in the labeller's `texts`
    uint32_t kind;
};

struct fold_span {
    uint32_t first, count;
};

struct fold_labeller {
    const struct profile *profile;
    struct fold_naming naming;
    struct string_table *texts;
    VECTOR(struct fold_label) labels;
    VECTOR(struct fold_span) spans[2]; // by frame, or by site; outside and inside Java threads
    struct buffer name, escaped;
};

// What a thread puts before its frames, and how it wants them named.
struct fold_thread {
    struct fold_label label;
    bool is_java;
};

void fold_labeller_deinit(struct fold_labeller *labeller);

struct fold_thread fold_label_thread(struct fold_labeller *labeller, track_id track);
// Where in `labels` those of a frame are: that of its function, then those inlined into it.
struct fold_span fold_label_frame(struct fold_labeller *labeller, frame_id id, bool is_java);
