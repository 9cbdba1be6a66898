// A body of code that processes run, and what is known about each address met in it.
#pragma once

#include "binary/go_table.h"
#include "machine/derive.h"
#include "machine/places.h"

// What was found by following the instructions from `pc`: see assembly.c.
struct code_answer {
    struct code_question {
        uint64_t pc, subject; // a register's number, or an address
    } question;
    bool is_yes;
};

#define GENERATED_MODULE "[generated]"

enum code_origin {
    CODE_FILE,
    CODE_UNREADABLE, // a file that was gone, or changed, before it could be opened
    CODE_ANONYMOUS,
};

struct code {
    enum code_origin kind;
    char *path;
    char build_id[BUILD_ID_TEXT_SIZE];
    struct image *image; // for CODE_FILE
    struct go_table go;
    module_id module;        // 0 until the first frame
    struct places places[2]; // by `is_in_call`: return addresses are fewer, and met far more often
    struct places second_opinions; // see code_second_opinion()
    TABLE(struct code_answer) answers;
    size_t unnamed_count;    // of frames that the namer has yet to name
    bool is_mapped_again;    // since the last sweep
    struct symbols *symbols; // the namer's alone
    bool hides_inlines;      // likewise
};

struct namer;

struct code *code_create(enum code_origin kind, const char *path, const char *build_id);
void code_destroy(struct code *code);

struct code_place code_add_place(struct code *code, struct namer *namer, uint64_t pc,
                                 bool is_in_call);

// `pc` is an ELF address. A new place gets a frame in the namer's profile, and a name soon after.
static inline struct code_place code_place(struct code *code, struct namer *namer, uint64_t pc,
                                           bool is_in_call)
{
    const struct code_place *found =
        places_find(&code->places[is_in_call], place_key(pc, is_in_call));
    return LIKELY(found) ? *found : code_add_place(code, namer, pc, is_in_call);
}

// The instructions of a CODE_FILE, by ELF address.
struct code_reader code_reader(const struct code *code);

// The tables that cover an ELF address of a CODE_FILE.
const struct cfi *code_cfi(const struct code *code, uint64_t address);

// A rule from the instructions, for a place where that of the tables led nowhere. It rests on the
// stack pointer if it can. With no tables, it is that of derive_stub_rule().
struct rule code_second_opinion(struct code *code, uint64_t pc, bool is_in_call);

// False if the code shows that neither a call nor a signal handler returns to this ELF address.
bool code_may_return_to(const struct code *code, uint64_t address);

// Where the call that returns to this ELF address goes. 0 if it is indirect, or there is none.
uint64_t code_direct_callee(const struct code *code, uint64_t return_address);

// True if the call that returns to this ELF address goes straight to a function that starts a
// little before `callee_pc` and keeps a frame pointer.
bool code_calls_framed_function(const struct code *code, uint64_t return_address,
                                uint64_t callee_pc);
