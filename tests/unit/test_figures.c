// The reader of the machine's figures, on made-up trees of /proc and /sys.
#include "support.h"

#include <stdio.h>
#include <sys/stat.h>

#include "analyse/system/rates.h"
#include "collect/system/ledger.h"
#include "collect/system/reader.h"

#define assert_near(actual, expected)                                                              \
    assert_true(fabs((double)(actual) - (double)(expected)) < 1e-6)

struct tree {
    char *root;
    struct system_reader reader;
    struct system_reading before, after;
};

static int plant(void **state)
{
    static int count;
    struct tree *tree = *state = NEW(struct tree);
    AUTO_FREE char *name = string_format("tree%d", count++);
    tree->root = scratch_path(name);
    system_reader_init(&tree->reader, tree->root, 0);
    return 0;
}

static int fell(void **state)
{
    struct tree *tree = *state;
    system_reader_deinit(&tree->reader);
    system_reading_deinit(&tree->before);
    system_reading_deinit(&tree->after);
    free(tree->root);
    free(tree);
    return 0;
}

// In place, since the reader keeps its files open.
static void put(const struct tree *tree, const char *name, const char *text)
{
    AUTO_FREE char *path = string_format("%s/%s", tree->root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

static const struct system_reading *read_next(struct tree *tree)
{
    struct system_reading spare = tree->before;
    tree->before = tree->after;
    tree->after = spare;
    system_read(&tree->reader, SYSTEM_ALL, &tree->after);
    return &tree->after;
}

static const char *const machine[][2] = {
    {"proc/uptime", "100.00 1.00\n"},
    {"proc/stat",
     "cpu  30 0 3 60 0 0 0 0 9 0\ncpu0 10 0 1 20 0 0 0 0 3 0\ncpu2 10 0 1 20 0 0 0 0 3 0\n"
     "cpu3 10 0 1 20 0 0 0 0 3 0\nintr 5 1\nctxt 77\nprocesses 88\nprocs_running 3\nprocs_blocked "
     "1\n"},
    {"proc/loadavg", "1.50 0.25 12.00 3/456 7890\n"},
    {"proc/meminfo", "MemTotal: 8388608 kB\nMemFree: 1024 kB\nMemAvailable: 6291456 kB\n"
                     "SwapCached: 5 kB\nCached: 7 kB\nSwapTotal: 0 kB\n"},
    {"proc/vmstat", "zswpin 9\npswpin 2\npswpout 3\npgmajfault 4\n"},
    {"proc/pressure/io", "some avg10=12.50 avg60=1.00 avg300=0.00 total=5000\nfull avg10=1.00 "
                         "avg60=0.00 avg300=0.00 total=70\n"},
    {"proc/net/dev",
     "Inter-|   Receive\n face |bytes packets\n    lo: 900 9 0 0 0 0 0 0 900 9 0 0 0 0 0 0\n"
     "  eth0:1000 2 0 0 0 0 0 0 3000 4 0 0 0 0 0 0\n"},
    {"proc/diskstats", "8 0 sda 1 0 200 0 1 0 400 0 0 0 0\n8 1 sda1 1 0 200 0 1 0 400 0 0 0 0\n"
                       "253 0 dm-0 1 0 200 0 1 0 400 0 0 0 0\n"},
    {"sys/block/sda/queue/rotational", "1\n"},
    {"sys/block/dm-0/slaves/sda1", ""},
    {"proc/self/cgroup", "0::/pod/app\n"},
    {"proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 0:27 / /sys/fs/cgroup rw "
                            "shared:9 - cgroup2 cgroup2 rw\n"},
    {"proc/7/stat", "7 (sleep (2) .sh\n) R) S 1 7 7 0 -1 4194304 11 12 13 14 150 250 30 70 -51 -5 "
                    "2 0 900 8192 3 0 0 0 0 0 0 0 0 0 0 0 0 0 17 5 0\n"},
    {"proc/7/io", "rchar: 1\nwchar: 2\nsyscr: 0\nsyscw: 0\nread_bytes: 3\nwrite_bytes: "
                  "4\ncancelled_write_bytes: 5\n"},
    {"proc/7/schedstat", "10 20 30\n"},
};

static void put_machine(const struct tree *tree)
{
    for (size_t i = 0; i < ARRAY_LENGTH(machine); i++)
        put(tree, machine[i][0], machine[i][1]);
}

static void figures_are_read(void **state)
{
    put_machine(*state);
    const struct system_reading *reading = read_next(*state);
    assert_int_equal(reading->uptime, 100 * SECOND);
    assert_int_equal(reading->cpus.count, 3);
    assert_int_equal(reading->cpus.items[1].number, 2);
    assert_int_equal(reading->forks, 88);
    assert_int_equal(reading->runnable, 3);
    assert_near(reading->load[2], 12);
    assert_int_equal(reading->threads, 456);
    assert_int_equal(reading->memory.cached, 7 * KIB);
    assert_near(system_memory_used(reading), 2048 * MIB);
    assert_int_equal(reading->paging.swapped_in, 2 * sysconf(_SC_PAGESIZE));
    assert_near(reading->pressure[PRESSURE_IO].recent_some, 0.125);
    assert_int_equal(reading->pressure[PRESSURE_IO].full, 70 * MICROSECOND);
    assert_true(reading->disks.items[1].is_rotating && !reading->disks.items[1].is_whole);
}

static void what_is_missing_is_unknown(void **state)
{
    put(*state, "proc/meminfo",
        "MemTotal: 99999999999999999999999 kB\nMemFree: 12x kB\nCached:\n5\n");
    const struct system_reading *reading = read_next(*state);
    assert_int_equal(reading->memory.total, FIGURE_UNKNOWN);
    assert_int_equal(reading->memory.free, FIGURE_UNKNOWN);
    assert_int_equal(reading->memory.cached, FIGURE_UNKNOWN);
    assert_int_equal(reading->cgroup.cpu_limit, FIGURE_UNKNOWN);
    assert_true(isnan(reading->load[0]) && isnan(reading->pressure[PRESSURE_CPU].recent_some));
    assert_true(isnan(system_memory_used(reading)) && isnan(system_usable_cpus(reading)));
    assert_true(isnan(cpu_shares(&reading->all_cpus, &reading->all_cpus).busy));
    assert_true(isnan(system_disk_traffic(reading, reading).in));
}

static void traffic_counts_once_and_never_leaps(void **state)
{
    struct tree *tree = *state;
    put_machine(tree);
    read_next(tree);
    assert_near(system_disk_traffic(&tree->before, &tree->after).out, 400 * 512 / 100.0);
    put(tree, "proc/uptime", "102.00 1.00\n");
    put(tree, "proc/net/dev",
        "moved: 7000000000 1 0 0 0 0 0 0 7000000000 1\n"
        "eth0: 1500 2 0 0 0 0 0 0 20 4\n");
    read_next(tree);
    struct traffic traffic = system_network_traffic(&tree->before, &tree->after);
    assert_near(traffic.in, 250);
    assert_true(isnan(traffic.out));
}

static void a_long_file_is_read_whole(void **state)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (int i = 0; i < 3000; i++)
        buffer_format(&text, "veth%d: %d 0 0 0 0 0 0 0 0 0\n", i, i);
    put(*state, "proc/net/dev", buffer_string(&text));
    assert_int_equal(read_next(*state)->networks.items[2999].received, 2999);
}

static void the_tightest_ancestor_limits_a_cgroup_v2(void **state)
{
    struct tree *tree = *state;
    put_machine(tree);
    put(tree, "sys/fs/cgroup/pod/app/memory.max", "max\n");
    put(tree, "sys/fs/cgroup/pod/memory.max", "1073741824\n");
    put(tree, "sys/fs/cgroup/pod/memory.current", "5000\n");
    put(tree, "sys/fs/cgroup/pod/memory.stat", "active_file 1\ninactive_file 2000\n");
    put(tree, "sys/fs/cgroup/pod/cpu.max", "400000 100000\n");
    put(tree, "sys/fs/cgroup/pod/app/cpu.max", "150000 100000\n");
    put(tree, "sys/fs/cgroup/pod/app/cpu.stat",
        "usage_usec 9\nnr_periods 10\nnr_throttled 1\nthrottled_usec 7\n");
    put(tree, "sys/fs/cgroup/pod/cpuset.cpus.effective", "2-3\n");
    const struct system_reading *reading = read_next(tree);
    assert_near(system_memory_size(reading), 1024 * MIB);
    assert_near(system_memory_used(reading), 3000);
    assert_near(system_usable_cpus(reading), 1.5);
    assert_int_equal(reading->cgroup.throttled, 7 * MICROSECOND);
    assert_true(!reading->cpus.items[0].is_allowed && reading->cpus.items[1].is_allowed);

    put(tree, "sys/fs/cgroup/pod/app/cpu.stat", "nr_periods 30\nnr_throttled 16\n");
    assert_near(cgroup_throttled_share(&tree->before.cgroup, &read_next(tree)->cgroup), 0.75);
    put(tree, "sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
    assert_near(system_usable_cpus(read_next(tree)), 2);
}

static void a_container_sees_its_own_part_of_a_cgroup_v1(void **state)
{
    struct tree *tree = *state;
    put_machine(tree);
    put(tree, "proc/self/cgroup", "5:cpuset:/box\n4:memory:/box/job\n3:cpu,cpuacct:/box\n0::/\n");
    put(tree, "proc/self/mountinfo",
        "4 1 0:30 /box /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "5 1 0:31 /bo /elsewhere ro - cgroup cgroup rw,memory\n"
        "6 1 0:31 /box /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
        "7 1 0:32 /box /sys/fs/cgroup/cpu ro master:3 - cgroup cgroup rw,cpu,cpuacct\n");
    put(tree, "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9223372036854771712\n");
    put(tree, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put(tree, "sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n");
    put(tree, "sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 200\n");
    put(tree, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put(tree, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    put(tree, "sys/fs/cgroup/cpu/cpu.stat", "nr_periods 4\nnr_throttled 2\nthrottled_time 66\n");
    put(tree, "sys/fs/cgroup/cpu/cpuacct.usage", "1234\n");
    put(tree, "sys/fs/cgroup/cpuset/cpuset.effective_cpus", "0,3\n");
    assert_near(system_memory_size(read_next(tree)), 8192 * MIB);
    assert_near(system_usable_cpus(&tree->after), 2);

    put(tree, "sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
    put(tree, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "25000\n");
    assert_near(system_memory_used(read_next(tree)), 700);
    assert_near(system_usable_cpus(&tree->after), 0.5);
    assert_int_equal(tree->after.cgroup.throttled, 66);
    assert_int_equal(tree->after.cgroup.cpu_used, 1234);
}

static void a_process_may_have_any_name_and_vanish(void **state)
{
    struct tree *tree = *state;
    put_machine(tree);
    struct kernel_files *files = &tree->reader.files;
    CLEANUP(process_reader_deinit) struct process_reader reader = {7};
    struct process_figures figures;
    assert_true(
        process_read(files, &reader, PROCESS_STAT | PROCESS_IO | PROCESS_SCHEDULE, &figures));
    assert_string_equal(figures.name, "sleep (2) .sh\n) R");
    assert_int_equal(figures.state, 'S');
    assert_int_equal(figures.system_time, 250 * files->tick);
    assert_true(figures.priority == -51 && figures.nice == -5 && figures.last_cpu == 5);
    assert_int_equal(figures.resident, 3 * files->page_size);
    assert_int_equal(figures.io.disk_written, 4);
    assert_int_equal(figures.schedule.waiting, 20);
    put(tree, "proc/7/stat", "");
    assert_false(process_read(files, &reader, PROCESS_STAT, &figures));
}

static void put_process(const struct tree *tree, int pid, int parent, int written)
{
    AUTO_FREE char *stat_name = string_format("proc/%d/stat", pid);
    AUTO_FREE char *stat =
        string_format("%d (x) S %d 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 5 0 1\n", pid, parent);
    put(tree, stat_name, parent ? stat : "");
    AUTO_FREE char *io_name = string_format("proc/%d/io", pid);
    AUTO_FREE char *io = string_format("write_bytes: %d\n", written);
    put(tree, io_name, io);
}

static void a_child_counts_once_however_its_end_falls(void **state)
{
    struct tree *tree = *state;
    CLEANUP(ledger_deinit) struct ledger ledger = {.own_child = 7};
    ledger_add(&ledger, 7, 7);
    ledger_add(&ledger, 8, 8);
    put_process(tree, 7, 1, 512);
    put_process(tree, 8, 7, 1024);
    assert_near(ledger_read(&ledger, &tree->reader.files).counts[LEDGER_WRITTEN], 1536);
    put_process(tree, 8, 0, 0); // after its parent was read
    assert_near(ledger_read(&ledger, &tree->reader.files).counts[LEDGER_WRITTEN], 0);
    put_process(tree, 7, 1, 2048);
    assert_near(ledger_read(&ledger, &tree->reader.files).counts[LEDGER_WRITTEN], 512);
    put_process(tree, 7, 0, 0);
    assert_true(isnan(ledger_read(&ledger, &tree->reader.files).counts[LEDGER_WRITTEN]));
    ledger.own_child_usage = &(struct rusage){.ru_oublock = 5};
    assert_near(ledger_read(&ledger, &tree->reader.files).counts[LEDGER_WRITTEN], 512);
}

static void damaged_files_give_no_impossible_shares(void **state)
{
    struct tree *tree = *state;
    put_machine(tree);
    uint64_t seed = 5;
    for (int round = 0; round < 1500; round++) {
        const char *const *file = machine[random_below(&seed, ARRAY_LENGTH(machine))];
        AUTO_FREE char *text = string_copy(file[1]);
        if (*text)
            random_damage(&seed, (uint8_t *)text, strlen(text));
        put(tree, file[0], text);
        system_reader_deinit(&tree->reader);
        system_reader_init(&tree->reader, tree->root, 0);
        read_next(tree);
        CLEANUP(process_reader_deinit) struct process_reader reader = {7};
        struct process_figures figures;
        process_read(&tree->reader.files, &reader, PROCESS_STAT | PROCESS_IO | PROCESS_SCHEDULE,
                     &figures);
        double busy = cpu_shares(&tree->before.all_cpus, &tree->after.all_cpus).busy;
        assert_false(busy < 0 || busy > 1);
        assert_false(system_disk_traffic(&tree->before, &tree->after).in < 0);
        put(tree, file[0], file[1]);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, plant, fell)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(figures_are_read),
        TEST(what_is_missing_is_unknown),
        TEST(traffic_counts_once_and_never_leaps),
        TEST(a_long_file_is_read_whole),
        TEST(the_tightest_ancestor_limits_a_cgroup_v2),
        TEST(a_container_sees_its_own_part_of_a_cgroup_v1),
        TEST(a_process_may_have_any_name_and_vanish),
        TEST(a_child_counts_once_however_its_end_falls),
        TEST(damaged_files_give_no_impossible_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
