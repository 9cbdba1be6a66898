// What the code generator's files share.
//
// An integer is worked out in R0, and a string straight into its place in the frame, which holds
// all else: this-> variables, keys, the record and operands that wait. A small frame lies on the
// BPF stack. Any other is a slot of scratch memory, whose contents the verifier does not follow, so
// that its work stays in proportion to the script.
#pragma once

#include "collect/probe/bpf/generator.h"

#define CONTEXT R6
#define FRAME R7
#define ROW R8
#define KEPT R9 // across helpers, but not across another node's code

// On the BPF stack.
#define STACK_FRAME_POINTER (-8) // for the body of a loop
#define STACK_INDEX (-16)        // the key of an array
#define STACK_DYNAMIC_POINTER (-32)

// At the start of the frame.
#define FRAME_IS_TAKEN 0
#define FRAME_LOOP_FAULTED 8
#define FRAME_READ_ADDRESS 16
#define FRAME_FAULT 24
#define FAULT_FIELD(name) (FRAME_FAULT + offsetof(struct fault_record, name))
#define FRAME_VARIABLES (FRAME_FAULT + sizeof(struct fault_record))

// What a program turns out to need. It is generated twice, and the second time this is known.
struct needs {
    uint32_t frame_size;
    bool scratch, facts, reads_process;
    uint32_t part_sizes[PART_COUNT]; // of those that differ from site to site
    VECTOR(struct variable *) locals;
};

// A row for each site; it starts with a byte that is 0 where there is none.
struct site_table {
    int fd;
    uint32_t row_size, clauses_offset, facts_offset, part_offsets[PART_COUNT];
};

// Where copyin() puts its bytes in the frame.
struct copy {
    uint32_t offset, size;
};

struct generator {
    const struct program *program;
    struct maps *maps;
    bool sleeps;
    struct needs *needs;
    struct site_table table;
    VECTOR(struct assembler *) functions;
    struct assembler *code; // the current one

    const struct routine *routine;
    uint32_t record; // its place in the frame
    label on_fault;
    uint32_t top, floor; // of the frame; what copyin() has copied lies below `floor`
    VECTOR(struct copy) copies;
    bool keeps_copies; // for the later clauses, since a this-> variable may point into them
};

// frame.c
uint32_t frame_take(struct generator *generator, uint32_t size);
// Gives back what was taken at this offset and after it.
void frame_release(struct generator *generator, uint32_t offset);
// Puts R0 into a new word of the frame.
uint32_t frame_push(struct generator *generator);
void frame_pop(struct generator *generator, int to, uint32_t offset);
// These two may change R0 to R5.
void generate_zeros(struct generator *generator, uint32_t offset, uint32_t size);
void generate_copy(struct generator *generator, int to, int to_offset, int from, int from_offset,
                   uint32_t size);
// Leaves the clause unless the test holds. A bad address is the one at FRAME_READ_ADDRESS.
void generate_fault_unless(struct generator *generator, int left, int test, int32_t number,
                           enum fault fault, struct place place);
// Ends the program.
void generate_return(struct generator *generator);
void generate_loss(struct generator *generator, enum loss loss);
// R0 becomes the value of the key at that place, or 0.
void generate_look_up(struct generator *generator, int map_fd, int base, int offset);
// Likewise for a key in the frame, which gets zeros if it is new and there is room.
void generate_look_up_or_add(struct generator *generator, int map_fd, uint32_t key);

// site_table.c
void site_table_init(struct generator *generator);
// Leaves unless a probe with clauses has fired, and sets ROW.
void generate_site_choice(struct generator *generator);
void generate_clause_test(struct generator *generator, size_t routine, label otherwise);
void generate_site_fact(struct generator *generator, unsigned index);
void generate_probe_part(struct generator *generator, const struct node *node, uint32_t offset);

// integers.c
void generate_integer(struct generator *generator, const struct node *node);
void generate_jump_if(struct generator *generator, const struct node *node, bool truth,
                      label target);
void generate_wrap(struct generator *generator, struct type type);

// values.c, for nodes of any type.
// An integer fills a word of the frame, and anything else `size` bytes.
void generate_into(struct generator *generator, const struct node *node, uint32_t offset,
                   uint32_t size);
// Into a new part of the frame.
uint32_t generate_temporary(struct generator *generator, const struct node *node);
// An integer stays in R0, and anything else is dropped.
void generate_effect(struct generator *generator, const struct node *node);
// For choices, sequences and bindings: like generate_into(), or with no size like
// generate_effect().
void generate_compound(struct generator *generator, const struct node *node, uint32_t offset,
                       uint32_t size);
void generate_loop(struct generator *generator, const struct node *node);

// strings.c
void generate_string(struct generator *generator, const struct node *node, uint32_t offset);
void generate_text(struct generator *generator, const char *text, uint32_t offset, uint32_t size);
// Where the string is in the frame: a variable's own place, or else a new one.
uint32_t place_string(struct generator *generator, const struct node *node);
// R0 and R1 become words that compare, unsigned, as the strings do.
void generate_string_order(struct generator *generator, const struct node *comparison);
void generate_length(struct generator *generator, uint32_t offset, uint32_t size);
// It is first replaced by `value`, unless that is NULL.
void generate_character(struct generator *generator, const struct node *character,
                        const struct node *value);

// reading.c
void generate_kernel_load(struct generator *generator, const struct node *node);
void generate_string_read(struct generator *generator, const struct node *node, uint32_t offset);
void generate_copy_in(struct generator *generator, const struct node *node);
// `target` loads a character. Anywhere but in what copyin() has copied, that is a bad address.
void generate_store_in_copy(struct generator *generator, const struct node *target,
                            const struct node *value);
// Makes the verifier forget that R0 is a pointer.
void generate_plain_number(struct generator *generator);

// variables.c: an integer goes into R0, and a string to the offset, unless that is 0.
void generate_variable(struct generator *generator, const struct node *node, uint32_t offset);
void generate_assignment(struct generator *generator, const struct node *node, uint32_t offset);
void generate_increase(struct generator *generator, const struct node *node);
bool is_in_frame(struct generator *generator, const struct node *node);

// actions.c
void generate_fields(struct generator *generator, const struct field *fields, size_t count,
                     uint32_t base);
void generate_action(struct generator *generator, const struct action *action);
void generate_sending(struct generator *generator);
void generate_fault_report(struct generator *generator);

// updates.c
void generate_update(struct generator *generator, const struct action *update);
