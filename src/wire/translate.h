// The memory that the translator shares with the recorder. Counts are made in place, so a crash
// loses none.
//
// After the header come slabs. Each belongs to one writer, and holds records up to one of size 0.
// Every process has the memory at BOARD_ADDRESS, so records refer to each other by pointer.
#pragma once

#include "wire/segment.h"

// The last entry of the translator's environment: "SONDE_TRANSLATE=SEGMENT:PROGRAM", with the
// segment's ID in ten digits, so that the program's stack is the same in every run. A semicolon
// for the colon says that the arguments have already been made those of a script's interpreter.
#define TRANSLATE_VARIABLE "SONDE_TRANSLATE"
#define SEGMENT_DIGITS 10

#define BOARD_ADDRESS 0x570000000000
#define BOARD_SIZE (8192 * MIB)
#define SLAB_SIZE (64 * KIB)
#define BOARD_PATH_SIZE 4096
#define MAX_REMARKS 32
#define REMARK_SIZE 512
#define MAX_CODE_MAPPINGS (1U << 20)
#define TOOL_SETTINGS_SIZE 1024

// What tools count, with its name in the profile.
#define COUNTED_METRICS(X)                                                                         \
    X(INSTRUCTIONS, "instructions")                                                                \
    X(READS, "reads")                                                                              \
    X(WRITES, "writes")                                                                            \
    X(L1I_MISSES, "l1i-misses")                                                                    \
    X(L1D_MISSES, "l1d-misses")                                                                    \
    X(L2_MISSES, "l2-misses")                                                                      \
    X(LL_MISSES, "ll-misses")                                                                      \
    X(BRANCH_MISSES, "branch-misses")                                                              \
    X(FETCHED_BYTES, "fetched-bytes")                                                              \
    X(UNUSED_BYTES, "unused-bytes")                                                                \
    X(ACCESSED_BYTES, "accessed-bytes")                                                            \
    X(BRANCHES, "branches")                                                                        \
    X(FLOPS, "flops")                                                                              \
    X(SINGLE_FLOPS, "single-flops")

#define COUNTED_ENUMERATOR_(name, text) COUNTED_##name,
enum counted_metric {
    COUNTED_METRICS(COUNTED_ENUMERATOR_) COUNTED_METRIC_COUNT
};

// The rows of `tools` in runtime/translate/tools/tools.c, in the order in which they see a block.
enum tool_id {
    TOOL_COUNT,
    TOOL_CACHE,
    TOOL_ID_COUNT,
};

// Where an instruction lies, in terms that outlast its process.
struct code_position {
    uint32_t mapping; // an index of `mappings`; 0 for generated code
    uint32_t offset;  // from the start of that mapping
};

enum record_kind {
    RECORD_TEXT,
    RECORD_PROCESS,
    RECORD_ROOT,
    RECORD_PATH,
    RECORD_ROUTINE,
    RECORD_SLOTS,
    RECORD_WEIGHTS,
    RECORD_TALLY,
    RECORD_OUTLINE,
};

struct record {
    uint32_t kind : 4, size : 28; // in bytes, with this header; a multiple of 8
    uint32_t mark;                // the recorder's own
};

struct text_record {
    struct record record;
    char text[];
};

// One program in one process.
struct process_record {
    struct record record;
    const struct process_record *parent; // if it was forked, and so has its translations
    int32_t pid;
    uint32_t epoch; // grows when the program asks for its counts to be zeroed
    char name[16];
};

// What a tree of call paths belongs to. A thread has one for each state of collection.
struct root_record {
    struct record record;
    const struct process_record *process;
    int32_t tid;
    uint32_t epoch; // it is left out unless this is the process's
    bool is_collected;
    char name[16];
};

// All the code that runs between a call of one address and the next call or return. It is
// translated anew for each routine that reaches it, so its blocks can be numbered within that.
struct routine_record {
    struct record record;
    uint64_t entry; // 0 for code whose caller is not known
    struct code_position position;
    uint32_t *slot_count; // in private memory, since forked processes go their own ways
    bool is_stub;         // it only jumps on, as those of the PLT do
};

// A path has a slot for each of its routine's. The first lie in the path itself, and the others in
// groups of these sizes, which are made when they are first needed.
#define INLINE_SLOTS 8
#define SLOT_GROUPS 13
#define SLOT_GROUP_SIZES                                                                           \
    {                                                                                              \
        16, 16, 32, 32, 64, 128, 256, 512, 1024, 4096, 16384, 131072, 1048576                      \
    }

enum path_entry {
    ENTERED_AT_START, // of a thread
    ENTERED_UNSEEN,   // what led here is not known
    ENTERED_BY_CALL,
    ENTERED_BY_JUMP,
    ENTERED_BY_COMPUTED_JUMP,
};

struct path_record {
    struct record record;
    const struct root_record *root;
    struct path_record *caller;
    struct routine_record *routine;
    struct path_record *cycle; // the outermost path of the same set of routines, perhaps this one
    struct code_position site; // the last byte of the call
    uint64_t entry;            // an `enum path_entry`
    uint64_t calls;
    int64_t slots[INLINE_SLOTS];
    int64_t *groups[SLOT_GROUPS]; // each follows a `struct record` of the kind RECORD_SLOTS
};

// What one count in a slot of a routine stands for. Slots that have none are no counts.
struct weights_record {
    struct record record;
    const struct process_record *process; // it also holds for those forked from it later
    const struct routine_record *routine;
    struct code_position start;
    uint32_t slot, term_count;
    struct weight_term {
        uint16_t offset; // of an instruction from `start`; they never fall
        uint16_t metric;
        uint32_t amount;
    } terms[];
};

// What one instruction cost on one path, besides its weights.
struct tally_record {
    struct record record;
    const struct path_record *path;
    struct code_position position;
    int64_t values[COUNTED_METRIC_COUNT];
};

// Where the instructions of a block lie, for a trace that names them by their place in it.
struct outline_record {
    struct record record;
    uint64_t count;
    struct code_position positions[];
};

struct translation_board {
    struct shared_segment segment;
    char translator[BOARD_PATH_SIZE], decoder[BOARD_PATH_SIZE];
    uint64_t path_limit;
    bool starts_uncollected, starts_stopped;
    bool uses_tool[TOOL_ID_COUNT];
    _Alignas(64) uint8_t tool_settings[TOOL_ID_COUNT][TOOL_SETTINGS_SIZE];

    _Alignas(64) _Atomic uint64_t slab_count, path_count;
    _Atomic uint32_t remark_count, mapping_count;
    atomic_bool has_threads;
    char uncounted[REMARK_SIZE]; // the latest program that could not be translated, and why
    struct remark {
        bool is_failure; // the process could not go on
        char text[REMARK_SIZE];
    } remarks[MAX_REMARKS];
    struct board_mapping {
        int32_t pid;
        const struct text_record *_Atomic line; // of /proc/PID/maps
    } mappings[MAX_CODE_MAPPINGS];
    _Alignas(4096) uint8_t slabs[];
};
