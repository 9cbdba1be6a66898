// The rows of a profile's shared tables. docs/format.md says how they are stored.
//
// Rows refer to each other by index. Row 0 of every table is all zeros and means "none", and a
// row refers only to earlier rows of its own table, so one pass in index order meets every
// parent before its children and nothing needs recursion.
#pragma once

#include "base/compiler.h"

typedef uint32_t string_id, module_id, function_id, site_id, frame_id, stack_id, track_id,
    metric_id, attribute_id;

// Readers refuse anything deeper.
#define PROFILE_MAX_STACK_DEPTH 100000
#define PROFILE_MAX_INLINE_DEPTH 1000
#define PROFILE_MAX_TRACK_DEPTH 16
#define PROFILE_MAX_ATTRIBUTES 256 // in one list
#define PROFILE_MAX_METRIC_DEPTH 8 // of parts within parts
#define PROFILE_MAX_METRICS 65536
// A longer string is cut to this.
#define PROFILE_MAX_STRING_LENGTH (16 * MIB)

enum module_kind {
    MODULE_USER,
    MODULE_KERNEL,
    MODULE_GENERATED, // code that a JIT compiler made
    MODULE_GPU,
};

struct module {
    string_id path;
    string_id build_id; // lower-case hex
    uint32_t kind;
};

enum function_flags {
    FUNCTION_UNNAMED = 1, // it has no symbol; the name is made from an address
    FUNCTION_MARKER = 2,  // not code: see MARKER_TRUNCATED and its kin
};

// A function is the same one wherever it was inlined.
struct function {
    string_id name; // demangled, with its parameters
    module_id module;
    string_id file; // where it is declared
    uint32_t flags;
};

// A line of a function. If the function was inlined there, `caller` is the line that called it.
struct site {
    site_id caller;
    function_id function;
    string_id file;
    uint32_t line;
};

struct frame {
    // The address in the module's ELF file, not in the process. For a caller it is the return
    // address less one, which lies in the call instruction.
    uint64_t address;
    module_id module;
    site_id site; // the innermost of the inline chain; 0 only while a collector is naming it
};

// A node of the stack tree, which stands for the path from the outermost frame down to it.
struct stack {
    stack_id caller;
    frame_id frame;
};

enum track_kind {
    TRACK_NONE,
    TRACK_HOST,
    TRACK_RANK,
    TRACK_PROCESS,
    TRACK_THREAD,
    TRACK_CPU,
    TRACK_DEVICE, // a GPU, a disk or a network interface
    TRACK_STREAM,
    TRACK_FRAMES, // its spans are a set of frames; their `peer_track` is the thread that ended them
};

struct track {
    track_id parent;
    uint32_t kind;
    uint32_t number; // the PID, TID, rank or index
    string_id name;
};

enum metric_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
    UNIT_PERCENT,
    UNIT_OTHER, // `unit_name` says which
};

enum metric_kind {
    METRIC_SUM,      // values add up over time
    METRIC_SNAPSHOT, // a value stands until the next for the same track and stack
};

struct metric {
    string_id name;
    uint32_t unit;
    string_id unit_name;
    uint32_t kind;
    uint32_t decimals; // values are stored times 10 to this power
    metric_id part_of; // a value also counts for that metric, as `cpu` does for `time`
};

enum attribute_type {
    ATTRIBUTE_INTEGER,
    ATTRIBUTE_REAL,
    ATTRIBUTE_STRING,
    ATTRIBUTE_STACK,
};

// A link of a list of typed values. Lists are shared, so a number that differs from fact to
// fact belongs among the fact's weights instead.
struct attribute {
    attribute_id next;
    string_id key;
    uint32_t type;
    string_id string;
    union {
        int64_t integer;
        double real;
    };
    uint64_t stack;
};

// Something that limits the recording, for every view to show.
struct note {
    string_id text, remedy;
};

// At `local` on that clock, the recording's own clock (0) read `reference`.
struct clock_point {
    uint64_t clock;
    uint64_t local, reference;
};

// Changes to rows that may already be on disk.
struct frame_naming {
    frame_id frame;
    site_id site;
};

struct track_naming {
    track_id track;
    string_id name;
};
