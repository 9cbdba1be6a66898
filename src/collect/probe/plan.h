// A checked script: what the code generator compiles, and what the consumer reads records by.
#pragma once

#include "collect/probe/hook.h"
#include "collect/probe/language/format.h"

#define QUANTIZE_BUCKETS 127
#define QUANTIZE_ZERO_BUCKET 63

struct variable {
    const char *name;
    enum variable_scope scope;
    struct type type;
    const struct type *keys; // of an associative array
    size_t key_count;
    uint32_t id;
    bool has_room;
    // Among the globals or a thread's variables; for the other scopes, in the frame of the program
    // being generated.
    uint32_t offset;
};

enum operation {
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_XOR,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_AT_MOST,
    OPERATOR_GREATER,
    OPERATOR_AT_LEAST,
};

// In the comments, a, b and c are the node's `parts`.
enum node_kind {
    NODE_NUMBER,
    NODE_TEXT,
    NODE_VARIABLE,   // with the parts as its keys
    NODE_CHARACTER,  // a[b], of a string
    NODE_ASSIGNMENT, // a = b, where a is one of the last two
    NODE_INCREASE,   // a += b, at once for all CPUs
    NODE_BINDING,    // b, while the variable holds a
    NODE_ARITHMETIC, // a and b have the node's type, except for a shift's count
    NODE_COMPARISON, // a and b have one type
    NODE_BOTH,       // a && b
    NODE_EITHER,     // a || b
    NODE_CHOICE,     // a ? b : c
    NODE_SEQUENCE,   // the parts in turn
    NODE_CONVERSION, // a, as the node's type
    NODE_LOAD,       // from the kernel's address a
    NODE_ACTION,
    // What the library builds on; library.d says what they do.
    NODE_HELPER,
    NODE_CONTEXT,
    NODE_CONTEXT_ADDRESS,
    NODE_REGISTER,
    NODE_THREAD_STATUS,
    NODE_STATE,
    NODE_SITE_FACT,
    NODE_FAULT_FACT,
    NODE_PROBE_PART,
    NODE_THREAD_NAME,
    NODE_LOGARITHM,
    NODE_LOOP,
    NODE_ADDRESS,
    NODE_LENGTH,
    NODE_JOIN,
    NODE_KERNEL_STRING,
    NODE_USER_STRING,
    NODE_COPY,
    NODE_STACK, // of at most `number` frames
};

struct node {
    enum node_kind kind;
    struct type type;
    struct place place;
    struct node **parts;
    uint32_t count;
    enum operation operation;
    union {
        int64_t number;
        const char *text;
        struct variable *variable;
        struct action *action;
    };
};

// A value that reaches the consumer in a record or a key.
struct field {
    struct node *node;
    uint32_t offset;
};

// What the consumer can tell by itself takes no room.
static inline uint32_t field_size(const struct node *node)
{
    if (node->kind == NODE_NUMBER || node->kind == NODE_TEXT || node->kind == NODE_PROBE_PART)
        return 0;
    bool is_long = node->type.kind == TYPE_STRING || type_is_stack(node->type);
    return is_long ? node->type.size : sizeof(uint64_t);
}

// Each entry of an aggregation is some words, which start at zero. The first six count in their
// first word. The comments say what follows.
enum aggregating {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,       // the sum
    AGGREGATE_AVERAGE,   // the sum
    AGGREGATE_MINIMUM,   // the greatest extreme_code()
    AGGREGATE_MAXIMUM,   // the greatest extreme_code()
    AGGREGATE_DEVIATION, // the sum, and in two words that of the squares
    AGGREGATE_QUANTIZE,  // only buckets
    AGGREGATE_LINEAR,    // only buckets
};

// What a value is XORed with, so that the better of two is greater, and none is below zero.
static inline uint64_t extreme_code(enum aggregating function)
{
    return function == AGGREGATE_MINIMUM ? INT64_MAX : (uint64_t)INT64_MIN;
}

struct aggregation {
    const char *name;
    uint32_t id;
    struct place place;
    enum aggregating function;
    const char *function_name;
    int64_t low, step; // of lquantize()
    uint32_t word_count;
    struct type *keys;
    size_t key_count;
    // If it is read while it is being added to, each action on it starts a new epoch. Keys in the
    // kernel hold their epoch, so the action sees just what came before it, however late it is
    // done.
    struct variable *epoch, *cut;
};

enum action_kind {
    ACTION_PRINTF,
    ACTION_TRACE,
    ACTION_EXIT,
    ACTION_UPDATE, // of an aggregation; its fields are the keys
    // The first fields of these are the cuts of their aggregations.
    ACTION_PRINTA,
    ACTION_TRUNCATE,
    ACTION_CLEAR,
    ACTION_NORMALIZE,
};

// Where an update leaves its words.
enum update_path {
    PATH_CELL,   // a per-CPU array, since only the probe tells its keys apart
    PATH_HASH,   // a hash map, under a `struct key_header` and the fields
    PATH_RECORD, // the record, since only the consumer can work out a key
};

struct action {
    enum action_kind kind;
    const struct routine *routine;
    struct field *fields;
    size_t field_count;
    uint32_t guard; // under an `if`: where the record says that it was done; else 0
    struct format format;
    struct aggregation **aggregations;
    size_t aggregation_count;

    // Of an update.
    uint32_t id;
    enum update_path path;
    struct node *value;     // for a distribution, the bucket
    struct node *increment; // of that bucket
    struct node *epoch;     // or NULL
    bool has_row;           // a key needs it; with PATH_HASH it follows the header
    uint32_t key_size;      // with PATH_HASH
    uint32_t words_offset;  // with PATH_RECORD
};

// A clause, as it is for one hook. Each time it runs it sends at most one record.
struct routine {
    uint32_t id;
    const struct hook *hook;
    size_t clause;
    struct node *predicate, *body; // the first may be NULL
    struct action **actions;
    size_t action_count;
    uint32_t record_size; // 0 if it sends none
    bool is_visible;      // it prints, and so gets a line that names the probe
    bool is_control;      // losing its record would falsify what follows
    bool exits;
    // Their nodes are NULL where they are not needed.
    struct field cpu, pid, tid, time;
    struct node *stack_end; // for ustack()
};

struct program {
    const struct hook *hook;
    struct node *row, *fires;
    struct routine **routines;
    size_t routine_count;
};

struct plan {
    const struct script_options *options;
    VECTOR(struct program) programs;
    struct program on_error;
    VECTOR(struct routine *) routines;
    VECTOR(struct aggregation *) aggregations;
    VECTOR(struct action *) updates;
    uint32_t globals_size, thread_size; // of the variables
};

void plan_deinit(struct plan *plan);
