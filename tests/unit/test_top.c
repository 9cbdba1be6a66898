#include "present/top/brief.h"
#include "present/top/meters.h"
#include "present/top/rows.h"
#include "support.h"

#define TASKS 300

static void assert_spelled(void (*spell)(struct buffer *, double), double value, const char *text)
{
    CLEANUP(buffer_deinit) struct buffer spelled = {0};
    spell(&spelled, value);
    assert_string_equal(buffer_string(&spelled), text);
}

static void figures_are_brief(void **state)
{
    assert_spelled(brief_bytes, 999, "999");
    assert_spelled(brief_bytes, 1536, "1.50K");
    assert_spelled(brief_bytes, 9.999 * MIB, "10.0M");
    assert_spelled(brief_bytes, 1023.9 * MIB, "1.00G");
    assert_spelled(brief_change, -2048, "-2.00K");
    assert_spelled(brief_change, 0.2, "0");
    assert_spelled(brief_percent, 0.9996, "100.0");
    assert_spelled(brief_percent, 128, "12800");
    assert_spelled(brief_time, 62.5 * SECOND, "1:02.50");
    assert_spelled(brief_time, 3721.0 * SECOND, "1h02:01");
    assert_spelled(brief_time, 51 * 3600.0 * SECOND, "2d03h");
    assert_spelled(brief_change, NAN, "-");
    assert_spelled(brief_percent, INFINITY, "-");
}

static void any_size_fits_its_column(void **state)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (uint64_t seed = 1, i = 0; i < 20000; i++, text.count = 0) {
        brief_bytes(&text, (double)(random_next(&seed) >> i % 64));
        assert_in_range(text.count, 1, task_columns[TASK_RESIDENT].width);
    }
}

// Parents are any PID at all, as they may be when PIDs are reused between two reads.
static void make_tasks(uint64_t *seed, struct task *storage, struct tasks *tasks)
{
    for (int i = 0; i < TASKS; i++) {
        storage[i] = (struct task){{i + 1, 0, random_below(seed, 8)}, .name = "x"};
        storage[i].parent = (int)random_below(seed, TASKS + 20);
        storage[i].cpu = random_below(seed, 5) ? (float)random_below(seed, 9) : NAN;
        vector_push(tasks, &storage[i]);
    }
}

static void every_task_is_listed_once_and_in_order(void **state)
{
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        struct task storage[TASKS];
        AUTO_FREE struct tasks tasks = {0};
        AUTO_FREE struct task_rows rows = {0};
        make_tasks(&seed, storage, &tasks);
        struct row_order order = {TASK_CPU, .is_inverted = round & 1, .is_tree = round & 2};
        task_rows_build(&rows, &(struct overview){.now = &(struct system_reading){0}, NULL, &tasks},
                        &order, false);
        assert_int_equal(rows.count, TASKS);
        for (size_t i = 0; i < TASKS; i++) {
            const struct task *task = rows.items[i].task;
            assert_int_equal(task->marks.place, i + 1);
            if (rows.items[i].depth)
                assert_in_range(storage[task->parent - 1].marks.place, 1, i);
            if (!i || order.is_tree || isnan(task->cpu))
                continue;
            float above = rows.items[i - 1].task->cpu;
            assert_true(order.is_inverted ? above <= task->cpu : above >= task->cpu);
        }
    }
}

static void assert_meter(struct meters *meters, const char *label, const char *text)
{
    FOR_EACH (meter, meters) {
        if (strcmp(meter->label, label) == 0) {
            assert_string_equal(buffer_string(&meter->text), text);
            return;
        }
    }
    fail_msg("there is no meter %s", label);
}

static void meters_show_what_is_unknown_as_such(void **state)
{
    struct system_reading unreadable;
    memset(&unreadable, 0xff, sizeof unreadable); // FIGURE_UNKNOWN, and NaN
    unreadable.cpus = (__typeof__(unreadable.cpus)){0};
    unreadable.disks = (__typeof__(unreadable.disks)){0};
    unreadable.networks = (__typeof__(unreadable.networks)){0};
    CLEANUP(meters_deinit) struct meters meters = {0};
    meters_update(&meters, &(struct overview){&unreadable, &unreadable, NULL, &(struct tasks){0}});
    assert_meter(&meters, "CPU", "-");
    assert_meter(&meters, "Load", "- - -");
    assert_meter(&meters, "Mem", "-/-");
    assert_meter(&meters, "Swap", "-/-");
    assert_meter(&meters, "Stall", "cpu - mem - io -");
    assert_meter(&meters, "Disk", "rd - wr -");
    assert_meter(&meters, "Net", "in - out -");
    assert_meter(&meters, "Tasks", "up -");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_are_brief),
        cmocka_unit_test(any_size_fits_its_column),
        cmocka_unit_test(every_task_is_listed_once_and_in_order),
        cmocka_unit_test(meters_show_what_is_unknown_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
