// The parts of the symbolizer that need no ELF file.
#include "support.h"

#include "binary/demangle.h"
#include "binary/kallsyms.h"
#include "binary/source_path.h"

static void symbols_become_function_names(void **state)
{
    static const char *const cases[][2] = {
        {"_ZN2ns3BoxIiE3getEv", "ns::Box<int>::get()"},
        {"_Z3maxIiET_S0_S0_.isra.0.cold", "max<int>(int, int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_ZN4core3ptr25drop_in_place$LT$a..B$GT$17h0123456789abcdefE",
         "core::ptr::drop_in_place<a::B>"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"_ZN3foo3barE", "foo::bar"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"parse.constprop.0.part.1", "parse"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"main._omp_fn.0.cold", "main._omp_fn.0"},
        {"_Z", "_Z"},
        {"_Reserved", "_Reserved"},
        {"i", "i"},
        {"", ""},
    };
    CLEANUP(buffer_deinit) struct buffer name = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(demangle(cases[i][0], &name), cases[i][1]);
}

static void long_names_are_demangled(void **state)
{
    CLEANUP(buffer_deinit) struct buffer symbol = {0}, name = {0};
    buffer_add_string(&symbol, "_ZN");
    for (int i = 0; i < 500; i++)
        buffer_add_string(&symbol, "4part");
    buffer_add_string(&symbol, "Ev");
    assert_int_equal(strlen(demangle(buffer_string(&symbol), &name)), 500 * strlen("part::"));
}

static void a_name_that_would_spell_gigabytes_stays_mangled(void **state)
{
    CLEANUP(buffer_deinit) struct buffer symbol = {0}, name = {0};
    buffer_add_string(&symbol, "_Z1f1AIiiE");
    for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUV"; *last; last++)
        buffer_format(&symbol, "S_IS%c_S%c_E", *last, *last);
    assert_string_equal(demangle(buffer_string(&symbol), &name), buffer_string(&symbol));
}

static void source_files_have_one_spelling(void **state)
{
    static const char *const cases[][3] = {
        {"/no/build", "../src/./a.c", "/no/src/a.c"},
        {"/no/build", "/no/other//a.c", "/no/other/a.c"},
        {"./malloc", "./malloc/malloc.c", "malloc/malloc.c"},
        {"./elf", "../../x/a.h", "../x/a.h"},
        {NULL, "a.c", "a.c"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_FREE char *path = source_path(cases[i][0], cases[i][1]);
        assert_string_equal(path, cases[i][2]);
    }
}

static void the_index_finds_what_a_scan_finds(void **state)
{
    for (uint64_t round = 1, seed = 1; round < 100; round++) {
        CLEANUP(free_at) struct range_index index = {0};
        struct range ranges[100];
        uint64_t base = random_next(&seed) >> 1;
        for (size_t i = 0; i < round; i++) {
            uint64_t start = base + random_below(&seed, 2000);
            ranges[i] = (struct range){start, start + random_below(&seed, 200)};
            range_index_add(&index, ranges[i].start, ranges[i].end, i);
        }
        range_index_sort(&index);
        for (uint64_t address = base - 1; address < base + 2300; address += 7) {
            int64_t expected = -1;
            for (size_t i = 0; i < round; i++)
                if (ranges[i].start <= address && address < ranges[i].end &&
                    (expected < 0 || ranges[i].start >= ranges[expected].start))
                    expected = (int64_t)i;
            const struct range *found = range_index_find(&index, address);
            assert_int_equal(found ? (int64_t)found->value : -1, expected);
        }
    }
}

static const char listing[] = "ffffffff81000000 T first\n"
                              "ffffffff81000000 t alias\n"
                              "ffffffff81000100 t second\n"
                              "ffffffff81000200 T _etext\n"
                              "ffffffffc0001000 d data\t[ext4]\n"
                              "ffffffffc0000000 t ext4_read\t[ext4]\n"
                              "ffffffffc0100000 t last\t[xfs]\n";

static void kernel_functions_end_at_the_next_symbol(void **state)
{
    CLEANUP(kallsyms_deinit) struct kallsyms list = {0};
    buffer_add_string(&list.text, listing);
    kallsyms_parse(&list);
    assert_string_equal(kallsyms_find(&list, 0xffffffff810000ff), "first");
    assert_string_equal(kallsyms_find(&list, 0xffffffff81000100), "second");
    assert_string_equal(kallsyms_find(&list, 0xffffffffc0000010), "ext4_read\t[ext4]");
    assert_null(kallsyms_find(&list, 0xffffffff80000000));
    assert_null(kallsyms_find(&list, 0xffffffff81000210));
    assert_null(kallsyms_find(&list, 0xffffffffc0001010));
    assert_null(kallsyms_find(&list, 0xffffffffd0000000));
}

static void hidden_kernel_addresses_name_nothing(void **state)
{
    CLEANUP(kallsyms_deinit) struct kallsyms list = {0};
    buffer_add_string(&list.text, "0000000000000000 T first\n0000000000000000 t second\n");
    kallsyms_parse(&list);
    assert_int_equal(list.functions.count, 0);
}

static void a_damaged_kernel_list_gives_names_from_within_it(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        CLEANUP(kallsyms_deinit) struct kallsyms list = {0};
        buffer_add_string(&list.text, listing);
        random_damage(&seed, list.text.items, list.text.count);
        kallsyms_parse(&list);
        const char *name = kallsyms_find(&list, 0xffffffff81000100);
        assert_true(!name || strlen(name) < sizeof listing);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_function_names),
        cmocka_unit_test(long_names_are_demangled),
        cmocka_unit_test(a_name_that_would_spell_gigabytes_stays_mangled),
        cmocka_unit_test(source_files_have_one_spelling),
        cmocka_unit_test(the_index_finds_what_a_scan_finds),
        cmocka_unit_test(kernel_functions_end_at_the_next_symbol),
        cmocka_unit_test(hidden_kernel_addresses_name_nothing),
        cmocka_unit_test(a_damaged_kernel_list_gives_names_from_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
