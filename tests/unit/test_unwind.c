#include "support.h"

#include <dwarf.h>

#include "machine/address_space.h"
#include "machine/derive.h"
#include "unwind/expression.h"
#include "unwind/unwind.h"

#define STACK_ADDRESS 0x7000
#define BYTES(...)                                                                                 \
    ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

static const uint64_t stack_words[] = {0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17};
static const struct stack_memory memory = {STACK_ADDRESS,
                                           {(const uint8_t *)stack_words, sizeof stack_words}};

static struct registers some_registers(void)
{
    struct registers registers = {0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        register_set(&registers, number, 0x100 + number);
    register_set(&registers, REGISTER_SP, STACK_ADDRESS);
    return registers;
}

static void assert_evaluates(struct bytes expression, uint64_t pc, uint64_t expected)
{
    struct registers registers = some_registers();
    register_set(&registers, REGISTER_PC, pc);
    uint64_t result;
    assert_true(expression_evaluate(expression, &registers, &memory, NULL, &result));
    assert_int_equal(result, expected);
}

static void expressions(void **state)
{
    // The linker's rule for a PLT: the stub has pushed a word from its eleventh byte on.
    struct bytes plt = BYTES(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
                             DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
    assert_evaluates(plt, 0x1026, STACK_ADDRESS + 8);
    assert_evaluates(plt, 0x102b, STACK_ADDRESS + 16);
    assert_evaluates(BYTES(DW_OP_breg7, 16, DW_OP_deref, DW_OP_plus_uconst, 8), 0, 0x1a);
    assert_evaluates(BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_minus, DW_OP_mul),
                     0, -3);
    assert_evaluates(BYTES(DW_OP_lit9, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_neg), 0, 9);

    const struct bytes bad[] = {
        BYTES(DW_OP_skip, 0xfd, 0xff), // for ever
        BYTES(DW_OP_lit1, DW_OP_lit0, DW_OP_div),
        BYTES(DW_OP_lit1, DW_OP_deref),
        BYTES(DW_OP_lit1, DW_OP_plus),
        BYTES(DW_OP_breg31, 0),
        BYTES(DW_OP_const4u, 1),
    };
    struct registers registers = some_registers();
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        assert_false(expression_evaluate(bad[i], &registers, &memory, NULL, &(uint64_t){0}));
}

static void steps_restore_saved_registers_and_forget_the_others(void **state)
{
    struct walk walk = {some_registers(), &memory};
    struct rule rule = {32, RULE_DESCRIBED, REGISTER_SP, {2, 3, SLOT_LOST}};
    assert_int_equal(walk_step(&walk, &rule, NULL, 0), STEP_TO_CALLER);
    assert_int_equal(walk_address(&walk), 0x13 - 1);
    assert_int_equal(walk.registers.value[REGISTER_SP], STACK_ADDRESS + 32);
    assert_int_equal(walk.registers.value[REGISTER_FP], 0x12);
    assert_int_equal(walk.registers.value[REGISTER_RBX], 0x11);
    assert_int_equal(walk.registers.value[REGISTER_R13], 0x100 + REGISTER_R13);

    struct rule on_lost = {8, RULE_DESCRIBED, REGISTER_R12},
                on_scratch = {8, RULE_DESCRIBED, REGISTER_R9};
    struct rule downwards = {-8, RULE_DESCRIBED, REGISTER_SP},
                too_far = {40, RULE_DESCRIBED, REGISTER_SP};
    assert_int_equal(walk_step(&walk, &on_lost, NULL, 0), STEP_LACKS_REGISTER);
    assert_int_equal(walk_step(&walk, &on_scratch, NULL, 0), STEP_LACKS_REGISTER);
    assert_int_equal(walk_step(&walk, &downwards, NULL, 0), STEP_STUCK);
    assert_int_equal(walk_step(&walk, &too_far, NULL, 0), STEP_LACKS_MEMORY);
}

// A copy of just the bytes, so that the sanitizer sees any read beyond them.
static uint8_t *damaged_copy(uint64_t *seed, struct bytes *bytes, size_t most)
{
    bytes->size = MIN(bytes->size, most);
    uint8_t *copy = memcpy(memory_allocate(bytes->size, 1), bytes->data, bytes->size);
    for (size_t i = random_below(seed, 40); i > 0; i--)
        random_damage(seed, copy, bytes->size);
    bytes->data = copy;
    return copy;
}

static void damaged_tables_give_no_rule_or_some_rule(void **state)
{
    OWNED(image) *image = NULL;
    assert_ok(image_open_path("/proc/self/exe", &image));
    uint64_t seed = 1;
    size_t found = 0;
    for (size_t round = 0; round < 2000; round++) {
        struct cfi cfi = image->eh_frame;
        __attribute__((unused)) AUTO_FREE uint8_t *frames =
            damaged_copy(&seed, &cfi.frames.bytes, 4 * KIB);
        __attribute__((unused)) AUTO_FREE uint8_t *header =
            round % 2 ? damaged_copy(&seed, &cfi.header.bytes, 64 * KIB) : NULL;
        struct cfi_index_entry entry;
        for (uint64_t offset = 0; cfi_next_entry(&cfi, &offset, &entry);) {
            uint64_t address = entry.start + random_below(&seed, 64);
            struct rule rule = rule_from_cfi(&cfi, address);
            found += rule.kind != RULE_NONE;
            rule.kind = round % 3 ? rule.kind : RULE_EVALUATED;
            struct walk walk = {some_registers(), &memory};
            if (walk_step(&walk, &rule, &cfi, address) == STEP_TO_CALLER &&
                rule.kind == RULE_DESCRIBED)
                assert_true(walk.registers.value[REGISTER_SP] > STACK_ADDRESS);
        }
    }
    assert_true(found > 5000);
}

static struct bytes read_bytes(const void *source, uint64_t address)
{
    const struct bytes *bytes = source;
    return address < bytes->size ? (struct bytes){bytes->data + address, bytes->size - address}
                                 : (struct bytes){0};
}

static void random_bytes_end_as_expressions_and_as_code(void **state)
{
    uint64_t seed = 2;
    size_t evaluated = 0, derived = 0;
    for (size_t round = 0; round < 20000; round++) {
        size_t size = 1 + random_below(&seed, 40);
        AUTO_FREE uint8_t *random = memory_allocate(size, 1);
        for (size_t i = 0; i < size; i++)
            random[i] = random_below(&seed, round % 2 ? 0x100 : 0x50);
        struct bytes bytes = {random, size};
        struct registers registers = some_registers();
        evaluated += expression_evaluate(bytes, &registers, &memory, &seed, &(uint64_t){0});
        derived +=
            derive_rule((struct code_reader){read_bytes, &bytes}, 0, false).kind != RULE_NONE;
    }
    assert_true(evaluated > 50 && derived > 50);
}

static void later_mappings_replace_earlier_ones(void **state)
{
    enum {
        PAGES = 64
    };
    uint64_t seed = 3, expected[PAGES] = {0};
    CLEANUP(address_space_deinit) struct address_space space = {0};
    for (uint64_t label = 1; label < 2000; label++) {
        uint64_t start = random_below(&seed, PAGES), size = random_below(&seed, label % 9 ? 5 : 40);
        uint64_t end = MIN(start + size, PAGES);
        address_space_map(&space, (struct mapping){start, end, .bias = label});
        for (uint64_t page = 0; page < PAGES; page++) {
            expected[page] = page >= start && page < end ? label : expected[page];
            const struct mapping *found = address_space_find(&space, page);
            assert_int_equal(found ? found->bias : 0, expected[page]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions),
        cmocka_unit_test(steps_restore_saved_registers_and_forget_the_others),
        cmocka_unit_test(damaged_tables_give_no_rule_or_some_rule),
        cmocka_unit_test(random_bytes_end_as_expressions_and_as_code),
        cmocka_unit_test(later_mappings_replace_earlier_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
