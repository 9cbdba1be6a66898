// A script as it was written.
#pragma once

#include <sys/types.h>

#include "collect/probe/language/options.h"
#include "collect/probe/language/source.h"
#include "collect/probe/language/types.h"
#include "collect/probe/storage.h"

struct type_name {
    const char *name; // C's own integer types are spelled as in <stdint.h>
    bool is_struct;
    unsigned stars;
};

// The comments show what the `parts` are, and what the `text`.
enum syntax_kind {
    SYNTAX_NUMBER,
    SYNTAX_STRING,
    SYNTAX_NAME,
    SYNTAX_AGGREGATION, // @text
    SYNTAX_PREFIX,      // text a
    SYNTAX_POSTFIX,     // a text
    SYNTAX_BINARY,      // a text b
    SYNTAX_ASSIGNMENT,  // a text= b
    SYNTAX_CHOICE,      // a ? b : c
    SYNTAX_CALL,        // text(a, ...)
    SYNTAX_INDEX,       // a[b, ...]
    SYNTAX_MEMBER,      // a->text or a.text
    SYNTAX_CAST,        // (type_name)a
    SYNTAX_SIZE,        // sizeof (type_name) or sizeof a
    SYNTAX_OFFSET,      // offsetof(type_name, text)
    SYNTAX_IF,          // if (a) b else c
    SYNTAX_BLOCK,       // { a; ... }
};

struct syntax {
    enum syntax_kind kind;
    struct place place;
    const char *text;
    const struct syntax **parts;
    uint32_t count, depth;
    uint64_t number;
    struct type number_type;
    struct type_name type_name;
};

enum probe_part {
    PART_PROVIDER,
    PART_MODULE,
    PART_FUNCTION,
    PART_NAME,
    PART_COUNT
};

struct description {
    struct place place;
    const char *text;
    const char *parts[PART_COUNT]; // shell patterns; "" matches anything
};

struct clause {
    const struct description *descriptions;
    size_t description_count;
    const struct syntax *predicate; // or NULL
    const struct syntax *body;
};

enum variable_scope {
    SCOPE_GLOBAL,
    SCOPE_THREAD, // self->
    SCOPE_FIRING, // this->
    SCOPE_BOUND,  // a parameter or a working variable of a definition
};

struct declaration {
    struct place place;
    const char *name;
    enum variable_scope scope;
    struct type_name type;
    const struct type_name *keys;
    size_t key_count;
};

struct parameter {
    const char *name;
    const struct syntax *value; // its default, or NULL
    struct type_name type;      // of an inline array's key
};

// A script's `inline`, or one of the library's definitions: see library.d.
struct definition {
    struct place place;
    const char *name;
    bool is_function;
    struct type_name type;              // of an `inline`
    const struct parameter *parameters; // and after them the working variables
    size_t parameter_count, variable_count;
    const struct syntax *value;
};

struct definitions {
    VECTOR_FIELDS(struct definition);
};

struct script {
    struct arena *arena;
    struct script_options options;
    // What the macros stand for.
    const char *const *arguments; // $1 and on
    size_t argument_count, arguments_used;
    pid_t target; // or 0

    VECTOR(struct clause) clauses;
    VECTOR(struct declaration) declarations;
    struct definitions inlines;
    bool uses_cpu_time;
};
