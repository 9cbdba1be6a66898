#include "base/buffer.h"
#include "base/cursor.h"
#include "base/id_map.h"
#include "base/string_table.h"
#include "support.h"

static void a_vector_keeps_its_items_as_it_grows(void **state)
{
    AUTO_VECTOR(size_t) numbers = {0};
    FOR_EACH (number, &numbers)
        fail();
    vector_push(&numbers, 7);
    // The item that is pushed lies in the memory that the push may move.
    while (numbers.count < 1000)
        vector_push(&numbers, *vector_last(&numbers) + 1);
    vector_extend(&numbers, 10);
    vector_extend(&numbers, 5000);
    assert_int_equal(numbers.count, 5000);
    for (size_t i = 0; i < numbers.count; i++)
        assert_int_equal(numbers.items[i], i < 1000 ? 7 + i : 0);
}

static void a_table_gives_equal_rows_one_index(void **state)
{
    struct pair {
        uint32_t key, value;
    };
    AUTO_TABLE(struct pair) map = {0};
    uint32_t successors[3000] = {0};
    for (uint64_t seed = 0; seed < 20000;) {
        uint32_t key = random_below(&seed, ARRAY_LENGTH(successors));
        assert_int_equal(table_find_by(&map, key, {key}), (uint32_t)(successors[key] - 1));
        if (!successors[key]) {
            successors[key] = map.count + 1;
            if (key % 2)
                vector_push(&map, {key, seed});
        }
        assert_int_equal(table_intern_by(&map, key, {key, seed}), successors[key] - 1);
    }
    AUTO_TABLE(struct pair) set = {0};
    assert_int_equal(table_intern(&set, {1, 2}), 0);
    assert_int_equal(table_intern(&set, {1, 3}), 1);
    assert_int_equal(table_intern(&set, {1, 2}), 0);
}

static void an_id_map_agrees_with_an_array(void **state)
{
    for (uint64_t size = 4, seed = 0; size <= 4096; size *= 4) {
        CLEANUP(id_map_deinit) struct id_map map = {0};
        AUTO_FREE void **model = NEW_ARRAY(void *, size);
        for (int step = 0; step < 20000; step++) {
            uint64_t id = random_below(&seed, size);
            assert_ptr_equal(id_map_get(&map, id << 40), model[id]);
            if (random_below(&seed, 2))
                id_map_put(&map, id << 40, model[id] = &model[random_below(&seed, size)]);
            else
                assert_ptr_equal(id_map_remove(&map, id << 40), TAKE(model[id]));
        }
        size_t visited = 0;
        ID_MAP_FOR_EACH (entry, &map) {
            assert_ptr_equal(entry->object, TAKE(model[entry->id >> 40]));
            visited++;
        }
        assert_int_equal(visited, map.count);
        for (size_t id = 0; id < size; id++)
            assert_null(model[id]);
    }
}

static void interned_strings_stay_where_they_are(void **state)
{
    CLEANUP(string_table_deinit) struct string_table table = {0};
    static const char zeros[40000];
    assert_int_equal(string_table_intern(&table, "first, and more", 5), 0);
    const char *first = table.items[0].text;
    for (size_t length = 0, index = 1; length < sizeof zeros; length += 1 + length / 16, index++) {
        assert_int_equal(string_table_find(&table, zeros, length), NOT_FOUND);
        assert_int_equal(string_table_intern(&table, zeros, length), index);
        assert_int_equal(string_table_find(&table, zeros, length), index);
    }
    assert_ptr_equal(table.items[string_table_intern(&table, "first", 5)].text, first);
    assert_string_equal(first, "first");
}

static void arena_allocations_are_aligned_and_apart(void **state)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct bytes given[255];
    for (uint64_t i = 0, seed = 0; i < ARRAY_LENGTH(given); i++) {
        size_t size = random_below(&seed, (size_t)1 << i % 18);
        given[i] = (struct bytes){memset(arena_allocate(&arena, size), (int)i, size), size};
        assert_int_equal((uintptr_t)given[i].data % 8, 0);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(given); i++)
        for (size_t at = 0; at < given[i].size; at++)
            assert_int_equal(given[i].data[at], i);
}

static void leb128_is_dwarfs(void **state)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    buffer_add_uleb(&buffer, 12857);
    buffer_add_sleb(&buffer, 127);
    buffer_add_sleb(&buffer, -129);
    assert_int_equal(buffer.count, 6);
    assert_memory_equal(buffer.items, "\xb9\x64\xff\x00\xff\x7e", 6);
}

static void numbers_of_every_length_come_back(void **state)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    for (unsigned bit = 0; bit < 64; bit++) {
        uint64_t power = UINT64_C(1) << bit, values[] = {power, power - 1, -power, ~power};
        for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
            buffer.count = 0;
            buffer_add_uleb(&buffer, values[i]);
            buffer_add_sleb(&buffer, (int64_t)values[i]);
            buffer_add_decimal(&buffer, (int64_t)values[i]);
            buffer_add_byte(&buffer, 0);
            struct cursor cursor = cursor_over(buffer_bytes(&buffer));
            assert_int_equal(cursor_uleb(&cursor), values[i]);
            assert_int_equal(cursor_sleb(&cursor), values[i]);
            AUTO_FREE char *decimal = string_format("%lld", (long long)values[i]);
            assert_string_equal(cursor_string(&cursor), decimal);
            assert_false(cursor.failed || cursor_left(&cursor));
        }
    }
}

static void a_cursor_fails_for_good_at_its_end(void **state)
{
    struct bytes bytes = {(const uint8_t *)"\x81\x82\x83", 3};
    struct cursor cursor = cursor_over(bytes);
    assert_int_equal(cursor_u16(&cursor), 0x8281);
    assert_int_equal(cursor_u16(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed && cursor_split(&cursor, 0).failed);
    assert_false(cursor_at(bytes, 3).failed);
    assert_true(cursor_at(bytes, 4).failed && cursor_at(bytes, UINT64_MAX).failed);

    struct cursor number = cursor_over(bytes), string = cursor_over(bytes);
    assert_int_equal(cursor_uleb(&number), 0);
    assert_string_equal(cursor_string(&string), "");
    assert_true(number.failed && string.failed);
}

static void formatted_text_of_any_length_fits(void **state)
{
    for (int width = 1; width < 1100; width++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        buffer_format(&text, "%*d", width, 1);
        assert_int_equal(strlen(buffer_string(&text)), width);
        assert_int_equal(*vector_last(&text), '1');
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vector_keeps_its_items_as_it_grows),
        cmocka_unit_test(a_table_gives_equal_rows_one_index),
        cmocka_unit_test(an_id_map_agrees_with_an_array),
        cmocka_unit_test(interned_strings_stay_where_they_are),
        cmocka_unit_test(arena_allocations_are_aligned_and_apart),
        cmocka_unit_test(leb128_is_dwarfs),
        cmocka_unit_test(numbers_of_every_length_come_back),
        cmocka_unit_test(a_cursor_fails_for_good_at_its_end),
        cmocka_unit_test(formatted_text_of_any_length_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
