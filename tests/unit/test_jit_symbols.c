#include "support.h"

#include <sys/mman.h>

#include "binary/jit_symbols.h"

struct runtime {
    int fd;
    struct jit_symbols *symbols;
    struct location location;
};

static struct runtime runtime_start(void)
{
    int fd = memfd_create("jit", 0);
    return (struct runtime){fd, jit_symbols_create(fd)};
}

static void runtime_end(struct runtime *runtime)
{
    jit_symbols_destroy(runtime->symbols);
    location_deinit(&runtime->location);
}

static void append(struct runtime *runtime, const void *bytes, size_t size)
{
    assert_true(file_write_all(runtime->fd, (struct bytes){bytes, size}));
}

static void append_text(struct runtime *runtime, const char *text)
{
    append(runtime, text, strlen(text));
}

static const char *name_at(struct runtime *runtime, uint64_t address, uint64_t time)
{
    jit_symbols_update(runtime->symbols, 0);
    return jit_symbols_locate(runtime->symbols, address, time, &runtime->location)
               ? runtime->location.calls.items->function
               : "";
}

static void the_last_whole_line_of_a_map_wins(void **state)
{
    CLEANUP(runtime_end) struct runtime runtime = runtime_start();
    assert_string_equal(name_at(&runtime, 0x1000, 0), "");
    append_text(&runtime, "1000 100 old one\r\n\nnonsense\n0x1040 0x10 _Z3newv\n1000 20 ha");
    assert_string_equal(name_at(&runtime, 0x1000, 0), "old one");
    assert_string_equal(name_at(&runtime, 0x104f, 0), "new()");
    assert_string_equal(name_at(&runtime, 0x1050, 0), "old one");
    assert_string_equal(name_at(&runtime, 0x1100, 0), "");
    append_text(&runtime, "lf\n");
    assert_string_equal(name_at(&runtime, 0x1000, 0), "half");
}

static void a_map_that_is_written_anew_is_read_anew(void **state)
{
    CLEANUP(runtime_end) struct runtime runtime = runtime_start();
    append_text(&runtime, "1000 10 before\n");
    assert_string_equal(name_at(&runtime, 0x1000, 0), "before");
    lseek(runtime.fd, 0, SEEK_SET);
    append_text(&runtime, "2000 10 after, and longer\n");
    assert_string_equal(name_at(&runtime, 0x1000, 0), "");
    assert_string_equal(name_at(&runtime, 0x2000, 0), "after, and longer");
}

static void a_growing_map_agrees_with_a_painted_one(void **state)
{
    CLEANUP(runtime_end) struct runtime runtime = runtime_start();
    int painted[4200] = {0};
    for (uint64_t number = 1, seed = 1; number <= 20000; number++) {
        unsigned start = random_below(&seed, 4000), size = random_below(&seed, 200);
        AUTO_FREE char *line = string_format("%x %x %d\n", start, size, (int)number);
        append_text(&runtime, line);
        for (unsigned i = 0; i < size; i++)
            painted[start + i] = (int)number;
        if (number < 2000 || number > 19900)
            assert_int_equal(strtol(name_at(&runtime, number % 4200, 0), NULL, 10),
                             painted[number % 4200]);
    }
}

#define ADD_WORDS(buffer, ...)                                                                     \
    buffer_add(buffer, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
#define PAIR(low, high) ((low) | (uint64_t)(high) << 32)

static struct buffer example_dump(void)
{
    struct buffer dump = {0};
    ADD_WORDS(&dump, PAIR(0x4a695444, 1), PAIR(40, 62), 0, 0, 0);
    ADD_WORDS(&dump, PAIR(2, 32 + 21 + 18), 10, 0x1000, 2, 0x1000, PAIR(7, 0));
    buffer_add(&dump, "a.js", 5);
    ADD_WORDS(&dump, 0x1008, PAIR(9, 0));
    buffer_add(&dump, "\xff", 2);
    ADD_WORDS(&dump, PAIR(0, 56 + 6 + 16), 10, 0, 0x1000, 0x1000, 16, 1);
    buffer_add(&dump, "first\0sixteen of code.", 6 + 16);
    ADD_WORDS(&dump, PAIR(99, 24), 15, 0);
    ADD_WORDS(&dump, PAIR(1, 64), 20, 0, 0x2000, 0x1000, 0x2000, 16, 1);
    ADD_WORDS(&dump, PAIR(0, 56 + 7 + 4), 30, 0, 0x1000, 0x1000, 4, 2);
    buffer_add(&dump, "second\0code", 7 + 4);
    return dump;
}

static void a_dump_is_read_by_time_however_it_arrives(void **state)
{
    CLEANUP(runtime_end) struct runtime runtime = runtime_start();
    CLEANUP(buffer_deinit) struct buffer dump = example_dump();
    for (size_t i = 0; i < dump.count; i++) {
        assert_string_not_equal(name_at(&runtime, 0x1000, 30), "second");
        append(&runtime, dump.items + i, 1);
    }
    assert_string_equal(name_at(&runtime, 0x1000, 9), "");
    assert_string_equal(name_at(&runtime, 0x1007, 19), "first");
    assert_int_equal(runtime.location.calls.items->line, 7);
    assert_string_equal(name_at(&runtime, 0x1000, 25), "");
    assert_string_equal(name_at(&runtime, 0x2008, 19), "");
    assert_string_equal(name_at(&runtime, 0x2008, 20), "first");
    assert_string_equal(runtime.location.calls.items->file, "a.js");
    assert_int_equal(runtime.location.calls.items->line, 9);
    assert_string_equal(name_at(&runtime, 0x1000, 30), "second");
    assert_null(runtime.location.calls.items->file);
}

static void v8s_lines_are_moved_back_to_their_code(void **state)
{
    CLEANUP(runtime_end) struct runtime runtime = runtime_start();
    CLEANUP(buffer_deinit) struct buffer dump = {0};
    ADD_WORDS(&dump, PAIR(0x4a695444, 1), PAIR(40, 62), 0xdeadbeef, 0, 0);
    ADD_WORDS(&dump, PAIR(2, 56), 10, 0x1000, 1, 0x1040, PAIR(7, 0), 'a');
    ADD_WORDS(&dump, PAIR(0, 72), 10, 0, 0x1000, 0x1000, 14, 1, 'f', 0);
    append(&runtime, dump.items, dump.count);
    assert_string_equal(name_at(&runtime, 0x1000, 10), "f");
    assert_int_equal(runtime.location.calls.items->line, 7);
}

static void damage_gives_fewer_names(void **state)
{
    size_t named = 0, rounds = 5000;
    for (uint64_t round = 0, seed = 1; round < rounds; round++) {
        CLEANUP(runtime_end) struct runtime runtime = runtime_start();
        CLEANUP(buffer_deinit) struct buffer file = round % 4 ? example_dump() : (struct buffer){0};
        buffer_add_string(&file, "1000 10 first\n2000 10 second\n");
        random_damage(&seed, file.items, file.count);
        append(&runtime, file.items, file.count);
        named += *name_at(&runtime, 0x2008, 40) != '\0';
    }
    assert_in_range(named, 1, rounds - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_whole_line_of_a_map_wins),
        cmocka_unit_test(a_map_that_is_written_anew_is_read_anew),
        cmocka_unit_test(a_growing_map_agrees_with_a_painted_one),
        cmocka_unit_test(a_dump_is_read_by_time_however_it_arrives),
        cmocka_unit_test(v8s_lines_are_moved_back_to_their_code),
        cmocka_unit_test(damage_gives_fewer_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
