// The parts of src/base that deal with the system: files, outputs, libraries and workers.
#include <glob.h>
#include <math.h>
#include <semaphore.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/output.h"
#include "base/worker.h"
#include "support.h"

static void write_text(const char *path, const char *text, bool finish)
{
    CLEANUP(output_deinit) struct output output = {0};
    assert_ok(output_open(&output, path));
    buffer_add_string(&output.text, text);
    output_flush(&output);
    if (finish)
        assert_ok(output_finish(&output));
}

static void assert_holds(const char *path, const char *expected)
{
    AUTO_FREE char *text = file_read_text("%s", path);
    assert_non_null(text);
    assert_string_equal(text, expected);
}

static void an_output_replaces_a_file_only_once_it_is_whole(void **state)
{
    AUTO_FREE char *path = scratch_path("report"), *leftovers = scratch_path("report?*");
    write_text(path, "first\n", true);
    assert_int_equal(chmod(path, 0600), 0);
    write_text(path, "unfinished", false);
    assert_holds(path, "first");
    write_text(path, "-42 second", true);
    assert_int_equal(file_read_number(path, 0), -42);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    CLEANUP(globfree) glob_t found = {0};
    assert_int_equal(glob(leftovers, 0, NULL, &found), GLOB_NOMATCH);
}

static void a_failed_write_is_reported_at_the_end(void **state)
{
    CLEANUP(output_deinit) struct output output = {0};
    assert_ok(output_open(&output, "/dev/full"));
    buffer_add_byte(&output.text, 'x');
    output_flush(&output);
    assert_fails_with(output_finish(&output), "cannot write /dev/full: No space left");
}

static void pipes_and_empty_files_load_too(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_true(file_write_all(ends[1], (struct bytes){(const uint8_t *)"abc", 3}));
    close(ends[1]);
    CLEANUP(file_contents_deinit) struct file_contents piped = {0};
    assert_ok(file_load_fd(ends[0], "a pipe", &piped));
    close(ends[0]);
    assert_int_equal(piped.bytes.size, 3);
    assert_memory_equal(piped.bytes.data, "abc", 3);

    AUTO_FREE char *path = scratch_path("empty");
    CLEANUP(file_contents_deinit) struct file_contents empty = {0};
    assert_fails_with(file_load(path, &empty), "No such file");
    write_text(path, "", true);
    assert_ok(file_load(path, &empty));
    assert_int_equal(empty.bytes.size, 0);
    assert_int_equal(file_read_number(path, 5), 5);
}

static void a_file_cut_while_mapped_reads_as_zeros(void **state)
{
    AUTO_FREE char *path = scratch_path("shrinking");
    write_text(path, "x", true);
    CLEANUP(file_contents_deinit) struct file_contents file = {0};
    assert_ok(file_load(path, &file));
    assert_int_equal(truncate(path, 0), 0);
    assert_int_equal(file.bytes.data[0], 0);
}

static void files_of_one_date_are_moved_to_different_names(void **state)
{
    AUTO_FREE char *path = scratch_path("a.b.sonde");
    const char *names[] = {"a.b-1970-01-02-000003.sonde", "a.b-1970-01-02-000003-2.sonde"};
    setenv("TZ", "UTC0", true);
    tzset();
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        write_text(path, names[i], true);
        assert_int_equal(utimensat(0, path, (struct timespec[]){{0}, {86403}}, 0), 0);
        AUTO_FREE char *moved = NULL, *expected = scratch_path(names[i]);
        assert_ok(file_move_aside(path, &moved));
        assert_string_equal(moved, expected);
        assert_holds(expected, names[i]);
    }
}

#define MATH_FUNCTIONS(X) X(floor) X(ceil)
DEFINE_LIBRARY(math, "libm.so.6", "libc6", MATH_FUNCTIONS);
DEFINE_LIBRARY(absent, "libsonde-absent.so", "some-package", MATH_FUNCTIONS);

static void a_library_loads_or_names_its_package(void **state)
{
    assert_ok(math_load());
    assert_true(math.floor(1.5) == 1 && math.ceil(1.5) == 2);
    assert_fails_with(absent_load(), "install the package some-package");
}

static void post(void *turns)
{
    sem_post(turns);
}

static void a_worker_works_when_due_when_woken_and_when_stopped(void **state)
{
    sem_t turns;
    sem_init(&turns, false, 0);
    struct timespec deadline = clock_timespec(clock_read(CLOCK_REALTIME) + 60 * SECOND);
    struct worker worker;
    assert_ok(worker_start(&worker, post, &turns, 1000 * SECOND));
    worker_wake(&worker);
    assert_int_equal(sem_timedwait(&turns, &deadline), 0);
    worker_stop(&worker);
    worker_stop(&worker);
    assert_int_equal(sem_trywait(&turns), 0);
    assert_int_equal(sem_trywait(&turns), -1);

    assert_ok(worker_start(&worker, post, &turns, MILLISECOND));
    for (int turn = 0; turn < 3; turn++)
        assert_int_equal(sem_timedwait(&turns, &deadline), 0);
    worker_stop(&worker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_replaces_a_file_only_once_it_is_whole),
        cmocka_unit_test(a_failed_write_is_reported_at_the_end),
        cmocka_unit_test(pipes_and_empty_files_load_too),
        cmocka_unit_test(a_file_cut_while_mapped_reads_as_zeros),
        cmocka_unit_test(files_of_one_date_are_moved_to_different_names),
        cmocka_unit_test(a_library_loads_or_names_its_package),
        cmocka_unit_test(a_worker_works_when_due_when_woken_and_when_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
