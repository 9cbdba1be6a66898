// Runs an entry's instructions up to an address. DWARF 5, section 6.4.2.
#include "unwind/cfi_row.h"

#include <dwarf.h>

#include "unwind/cfi_entry.h"

#define MAX_REMEMBERED 4
#define PRIMARY_OPCODE 0xc0 // the bits of the three instructions that hold an operand themselves

struct interpreter {
    const struct cfi *cfi;
    const struct cfi_entry *entry;
    struct cursor program;
    uint64_t location;
    int64_t cfa_offset; // kept apart: it outlasts an expression that stands in for a while
    struct cfi_row *row;
    struct cfi_row initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static int64_t scaled(const struct interpreter *state, uint64_t factor)
{
    return (int64_t)(factor * state->entry->data_alignment);
}

static void set_cell(struct interpreter *state, uint64_t column, struct cfi_cell cell)
{
    if (column < REGISTER_COUNT)
        state->row->registers[column] = cell;
}

static void set_offset(struct interpreter *state, uint64_t column, enum cfi_recovery recovery,
                       uint64_t factor)
{
    set_cell(state, column,
             (struct cfi_cell){.recovery = recovery, .offset = scaled(state, factor)});
}

static void restore(struct interpreter *state, uint64_t column)
{
    if (column < REGISTER_COUNT)
        state->row->registers[column] = state->initial.registers[column];
}

static struct cfi_cell in_register(uint64_t number, int64_t offset)
{
    return (struct cfi_cell){.recovery = CFI_IN_REGISTER,
                             .source_register = MIN(number, REGISTER_COUNT),
                             .offset = offset};
}

static struct cfi_cell read_expression(struct cursor *program, enum cfi_recovery recovery)
{
    struct bytes expression = cursor_bytes(program, cursor_uleb(program));
    return (struct cfi_cell){
        .recovery = recovery, .expression = expression.data, .expression_size = expression.size};
}

static void set_cfa(struct interpreter *state, uint64_t number, int64_t offset)
{
    state->cfa_offset = offset;
    state->row->cfa = in_register(number, offset);
}

static void set_cfa_offset(struct interpreter *state, int64_t offset)
{
    state->cfa_offset = offset;
    if (state->row->cfa.recovery == CFI_IN_REGISTER)
        state->row->cfa.offset = offset;
}

static void advance(struct interpreter *state, uint64_t steps)
{
    state->location += steps * state->entry->code_alignment;
}

// The instructions whose first operand is a register. False for any other.
static bool run_register_instruction(struct interpreter *state, uint8_t opcode)
{
    struct cursor *program = &state->program;
    uint64_t column = cursor_uleb(program);
    switch (opcode) {
    case DW_CFA_offset_extended:
        set_offset(state, column, CFI_AT_OFFSET, cursor_uleb(program));
        return true;
    case DW_CFA_offset_extended_sf:
        set_offset(state, column, CFI_AT_OFFSET, cursor_sleb(program));
        return true;
    case DW_CFA_GNU_negative_offset_extended:
        set_offset(state, column, CFI_AT_OFFSET, -cursor_uleb(program));
        return true;
    case DW_CFA_val_offset:
        set_offset(state, column, CFI_IS_OFFSET, cursor_uleb(program));
        return true;
    case DW_CFA_val_offset_sf:
        set_offset(state, column, CFI_IS_OFFSET, cursor_sleb(program));
        return true;
    case DW_CFA_restore_extended:
        restore(state, column);
        return true;
    case DW_CFA_undefined:
        set_cell(state, column, (struct cfi_cell){.recovery = CFI_LOST});
        return true;
    case DW_CFA_same_value:
        set_cell(state, column, (struct cfi_cell){.recovery = CFI_UNCHANGED});
        return true;
    case DW_CFA_register:
        set_cell(state, column, in_register(cursor_uleb(program), 0));
        return true;
    case DW_CFA_expression:
        set_cell(state, column, read_expression(program, CFI_AT_EXPRESSION));
        return true;
    case DW_CFA_val_expression:
        set_cell(state, column, read_expression(program, CFI_IS_EXPRESSION));
        return true;
    case DW_CFA_def_cfa:
        set_cfa(state, column, (int64_t)cursor_uleb(program));
        return true;
    case DW_CFA_def_cfa_sf:
        set_cfa(state, column, scaled(state, cursor_sleb(program)));
        return true;
    case DW_CFA_def_cfa_register:
        set_cfa(state, column, state->cfa_offset);
        return true;
    default:
        return false;
    }
}

static bool restore_state(struct interpreter *state)
{
    if (!state->remembered_count)
        return false;
    *state->row = state->remembered[--state->remembered_count];
    if (state->row->cfa.recovery == CFI_IN_REGISTER)
        state->cfa_offset = state->row->cfa.offset;
    return true;
}

static bool run_instruction(struct interpreter *state)
{
    struct cursor *program = &state->program;
    uint8_t opcode = cursor_u8(program), operand = opcode & ~PRIMARY_OPCODE;
    switch (opcode & PRIMARY_OPCODE ? opcode & PRIMARY_OPCODE : opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc:
        advance(state, operand);
        return true;
    case DW_CFA_advance_loc1:
        advance(state, cursor_u8(program));
        return true;
    case DW_CFA_advance_loc2:
        advance(state, cursor_u16(program));
        return true;
    case DW_CFA_advance_loc4:
        advance(state, cursor_u32(program));
        return true;
    case DW_CFA_set_loc:
        state->location =
            cfi_read_pointer(program, &state->cfi->frames, state->entry->pointer_encoding);
        return true;
    case DW_CFA_offset:
        set_offset(state, operand, CFI_AT_OFFSET, cursor_uleb(program));
        return true;
    case DW_CFA_restore:
        restore(state, operand);
        return true;
    case DW_CFA_def_cfa_offset:
        set_cfa_offset(state, (int64_t)cursor_uleb(program));
        return true;
    case DW_CFA_def_cfa_offset_sf:
        set_cfa_offset(state, scaled(state, cursor_sleb(program)));
        return true;
    case DW_CFA_def_cfa_expression:
        state->row->cfa = read_expression(program, CFI_IS_EXPRESSION);
        return true;
    case DW_CFA_remember_state:
        if (state->remembered_count == MAX_REMEMBERED)
            return false;
        state->remembered[state->remembered_count++] = *state->row;
        return true;
    case DW_CFA_restore_state:
        return restore_state(state);
    case DW_CFA_GNU_args_size:
        cursor_uleb(program);
        return true;
    default:
        return run_register_instruction(state, opcode);
    }
}

static bool run(struct interpreter *state, struct bytes program, uint64_t address)
{
    state->program = cursor_over(program);
    while (cursor_left(&state->program) && state->location <= address)
        if (!run_instruction(state))
            return false;
    return !state->program.failed;
}

bool cfi_find_row(const struct cfi *cfi, uint64_t address, struct cfi_row *row)
{
    struct cfi_entry entry;
    if (!cfi_find_entry(cfi, address, &entry) || entry.return_column != REGISTER_PC)
        return false;
    *row = (struct cfi_row){.is_signal_frame = entry.is_signal_frame};
    struct interpreter state = {.cfi = cfi, .entry = &entry, .location = entry.start, .row = row};
    if (!run(&state, entry.shared_program, address))
        return false;
    state.initial = *row;
    return run(&state, entry.program, address);
}
