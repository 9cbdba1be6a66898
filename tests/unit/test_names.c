// Names, numbers and ranges of time, as people read and type them.
#include "support.h"

#include "analyse/names.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/time_range.h"
#include "present/terminal.h"
#include "present/units.h"

#define assert_adds(expected, add, ...)                                                            \
    do {                                                                                           \
        CLEANUP(buffer_deinit) struct buffer text_ = {0};                                          \
        add(&text_, __VA_ARGS__);                                                                  \
        assert_string_equal(buffer_string(&text_), expected);                                      \
    } while (0)

// With no second name, the first stays as it is.
static const char *const short_names[][2] = {
    {"main"},
    {"ns::f(int, char const*) const &", "ns::f"},
    {"Less::operator()(int, int) const", "Less::operator()"},
    {"Less::operator()"},
    {"Ptr::operator->() const", "Ptr::operator->"},
    {"operator<(A const&, A const&)", "operator<"},
    {"operator<< <char>(A&, char)", "operator<< <char>"},
    {"A::operator>>=(int)", "A::operator>>="},
    {"A::operator<=>(A const&)", "A::operator<=>"},
    {"operator new[](unsigned long)", "operator new[]"},
    {"cooperator(int)", "cooperator"},
    {"(anonymous namespace)::f(int)", "(anonymous namespace)::f"},
    {"void a::(anonymous namespace)::f<int>(int)", "void a::(anonymous namespace)::f<int>"},
    {"foo<(E)0>::bar(void (*)(int))", "foo<(E)0>::bar"},
    {"f<(1>2)>(int)", "f<(1>2)>"},
    {"std::function<void (int)>::operator()(int) const", "std::function<void (int)>::operator()"},
    {"f(int) const::{lambda(char)#1}::operator()(char) const", "f::{lambda#1}::operator()"},
    {"f(int) [clone .cold]", "f [clone .cold]"},
    {"net/http.(*conn).serve"},
    {"<T as core::ops::Fn<(A,)>>::call"},
    {"handler (app.js:12)"},
    {"cut(short"},
};

static void short_names_lose_only_their_parameters(void **state)
{
    for (size_t i = 0; i < ARRAY_LENGTH(short_names); i++) {
        const char *name = short_names[i][0];
        assert_adds(short_names[i][1] ? short_names[i][1] : name, name_shorten, name, strlen(name));
    }
}

static void template_arguments_can_be_left_out(void **state)
{
    static const char *const names[][2] = {
        {"std::map<int, std::less<int> >::find<char>", "std::map<>::find<>"},
        {"A<B>::operator<", "A<>::operator<"},
        {"<Vec<T> as Drop>::drop", "<Vec<> as Drop>::drop"},
        {"T.<init>", "T.<init>"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_adds(names[i][1], name_drop_templates, names[i][0], strlen(names[i][0]));
}

static void damaged_names_stay_within_bounds(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        const char *whole = short_names[round % ARRAY_LENGTH(short_names)][0];
        size_t length = 1 + random_below(&seed, strlen(whole));
        AUTO_FREE char *name = memcpy(NEW_ARRAY(char, length), whole, length);
        random_damage(&seed, (uint8_t *)name, length);
        CLEANUP(buffer_deinit) struct buffer text = {0};
        (round % 2 ? name_shorten : name_drop_templates)(&text, name, length);
        assert_in_range(text.count, 1, length);

        text.count = 0;
        text_escape(&text, name, length, TEXT_PLAIN);
        CLEANUP(buffer_deinit) struct buffer fitted = {0};
        size_t width = 1 + random_below(&seed, 20);
        terminal_fit(&fitted, (const char *)text.items, text.count, width);
        assert_in_range(terminal_width((const char *)fitted.items, fitted.count), 1, width);
    }
}

static void wide_text_is_cut_between_characters(void **state)
{
    const char *text = "日本語のなまえ";
    assert_adds("日本…まえ", terminal_fit, text, strlen(text), 10);
}

static void numbers_are_rounded_honestly(void **state)
{
    assert_adds("-9,223,372,036,854,775,808", units_count, INT64_MIN);
    assert_adds("999", units_count, 999);
    assert_adds("-0.05", units_exact, -50, 3);
    assert_adds("12", units_exact, 1200, 2);
    assert_adds("999 ns", units_time, 999);
    assert_adds("1.00 s", units_time, 999.6e6);
    assert_adds("10.0 ms", units_time, 9.996e6);
    assert_adds("1.50 KiB", units_bytes, 1536);
    assert_adds("0.0%", units_share, -0.0);
    assert_adds("<0.1%", units_share, 1e-9);
    assert_adds(">99.9%", units_share, 0.99999);
}

static void ranges_of_time_are_read_as_perf_reads_them(void **state)
{
    struct time_range recording = {100 * SECOND, 110 * SECOND};
    static const struct {
        const char *text;
        uint64_t from, until; // in ms
    } ranges[] = {
        {"1.5,2", 101500, 102000}, {"200ms,", 100200, 0},       {",3", 0, 103000},
        {"1-2", 101000, 102000},   {"104,105", 104000, 105000}, {"10%-20%", 101000, 102000},
        {"50%/2", 105000, 0},      {"0%-100%", 100000, 0},      {"1,500", 101000, 600000},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(ranges); i++) {
        struct selection selection = {0};
        assert_ok(time_range_select(ranges[i].text, recording, &selection));
        assert_int_equal(selection.from, ranges[i].from * MILLISECOND);
        assert_int_equal(selection.until, ranges[i].until * MILLISECOND);
    }
    struct selection selection = {0};
    assert_fails_with(time_range_select("2", recording, &selection), "takes a range");
    assert_fails_with(time_range_select("50%/3", recording, &selection), "takes a range");
    assert_fails_with(time_range_select("3,2", recording, &selection), "ends before");
    assert_fails_with(time_range_select("20,30", recording, &selection), "lasted 10.0 s");
    assert_fails_with(time_range_select("1,2", (struct time_range){0}, &selection), "no times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_names_lose_only_their_parameters),
        cmocka_unit_test(template_arguments_can_be_left_out),
        cmocka_unit_test(damaged_names_stay_within_bounds),
        cmocka_unit_test(wide_text_is_cut_between_characters),
        cmocka_unit_test(numbers_are_rounded_honestly),
        cmocka_unit_test(ranges_of_time_are_read_as_perf_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
