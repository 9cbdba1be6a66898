#include <errno.h>
#include <locale.h>
#include <math.h>
#include <wchar.h>

#include "base/json.h"
#include "base/text.h"
#include "support.h"

static void assert_escapes(const char *text, enum text_medium medium, const char *expected)
{
    CLEANUP(buffer_deinit) struct buffer escaped = {0};
    text_escape(&escaped, text, strlen(text), medium);
    assert_string_equal(buffer_string(&escaped), expected);
}

static void each_medium_gets_what_is_harmless_there(void **state)
{
    assert_escapes("a<'&\">é漢🙂", TEXT_PLAIN, "a<'&\">é漢🙂");
    assert_escapes("a<'&\">é", TEXT_MARKUP, "a&lt;&#39;&amp;&quot;&gt;é");
    assert_escapes("\x1b[2J\n\x7f\xc2\x9b", TEXT_PLAIN, "\\x1b[2J\\x0a\\x7f\\xc2\\x9b");
    assert_escapes("\xe2\x80\xa8", TEXT_MARKUP, "\\xe2\\x80\\xa8");
    assert_escapes("\n\xff", TEXT_UNICODE, "\n\\xff");
}

static void broken_utf8_is_spelled_out(void **state)
{
    assert_escapes("\xc0\xaf", TEXT_UNICODE, "\\xc0\\xaf");                     // too long
    assert_escapes("\xed\xa0\x80", TEXT_UNICODE, "\\xed\\xa0\\x80");            // a surrogate
    assert_escapes("\xf4\x90\x80\x80", TEXT_UNICODE, "\\xf4\\x90\\x80\\x80");   // past the last
    assert_escapes("\xe6\xbc!\xe6\xbc", TEXT_UNICODE, "\\xe6\\xbc!\\xe6\\xbc"); // cut short
}

static void any_bytes_become_text_that_libc_decodes(void **state)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    for (uint64_t round = 0, seed = 0; round < 20000; round++) {
        char text[] = "é漢🙂é漢🙂";
        random_damage(&seed, (uint8_t *)text, sizeof text);
        CLEANUP(buffer_deinit) struct buffer escaped = {0};
        text_escape(&escaped, text, sizeof text, TEXT_MARKUP);
        assert_int_equal(strlen(buffer_string(&escaped)), escaped.count);
        wchar_t wide[6 * sizeof text];
        size_t length = mbstowcs(wide, buffer_string(&escaped), ARRAY_LENGTH(wide));
        assert_true(length < ARRAY_LENGTH(wide));
        for (size_t i = 0; i < length; i++)
            assert_true(wide[i] >= ' ' && (wide[i] < 0x7f || wide[i] >= 0xa0) && wide[i] != '<');
    }
}

static void distance_counts_edits(void **state)
{
    assert_int_equal(text_distance("", ""), 0);
    assert_int_equal(text_distance("", "abc"), 3);
    assert_int_equal(text_distance("record", "recrod"), 1);
    assert_int_equal(text_distance("kitten", "sitting"), 3);
    assert_int_equal(text_distance("sitting", "kitten"), 3);
}

static void ends_and_base_names_are_found(void **state)
{
    assert_true(text_ends_with("a.so", ".so") && !text_ends_with("so", ".so"));
    assert_string_equal(path_base_name("/a/b.c"), "b.c");
    assert_string_equal(path_base_name("b.c"), "b.c");
}

static void json_is_valid_whatever_the_values(void **state)
{
    CLEANUP(output_deinit) struct output output;
    output_init(&output, -1);
    CLEANUP(json_deinit) struct json json;
    json_init(&json, &output);
    json_begin_object(&json, NULL);
    json_string(&json, "\"\n", "\xff");
    json_begin_array(&json, "");
    json_integer(&json, NULL, INT64_MIN);
    json_real(&json, NULL, 0.1);
    json_real(&json, NULL, NAN);
    json_bool(&json, NULL, true);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
    json_null(&json, NULL);
    assert_string_equal(
        buffer_string(&output.text),
        "{\"\\\"\\n\":\"\\\\xff\",\"\":[-9223372036854775808,0.1,null,true]}\nnull");
}

static void an_error_gains_context_and_advice(void **state)
{
    errno = ENOENT;
    OWNED(error) *error =
        error_first(error_advise(error_wrap(error_from_errno("open %d", 1), "load"), "retry"),
                    error_create("later"));
    assert_string_equal(error->message, "load: open 1: No such file or directory; retry");
    assert_int_equal(error->code, ENOENT);
    assert_null(error_first(NULL, error_advise(error_wrap(NULL, "load"), "retry")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_medium_gets_what_is_harmless_there),
        cmocka_unit_test(broken_utf8_is_spelled_out),
        cmocka_unit_test(any_bytes_become_text_that_libc_decodes),
        cmocka_unit_test(distance_counts_edits),
        cmocka_unit_test(ends_and_base_names_are_found),
        cmocka_unit_test(json_is_valid_whatever_the_values),
        cmocka_unit_test(an_error_gains_context_and_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
