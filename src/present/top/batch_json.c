#include "base/json.h"
#include "present/top/batch.h"

static void add_whole(struct json *json, const char *key, double value)
{
    if (isfinite(value))
        json_integer(json, key, llround(value));
    else
        json_null(json, key);
}

static void add_hundredths(struct json *json, const char *key, double value)
{
    if (value == trunc(value))
        add_whole(json, key, value);
    else
        json_real(json, key, round(100 * value) / 100);
}

static void add_percent(struct json *json, const char *key, double share)
{
    add_hundredths(json, key, round(10000 * share) / 100);
}

static void add_shares(struct json *json, const struct cpu_shares *shares)
{
    static const char *const keys[TICK_KINDS] = {"user",   "nice", "system",  "idle",
                                                 "iowait", "irq",  "softirq", "steal"};
    for (size_t kind = 0; kind < TICK_KINDS; kind++)
        add_percent(json, keys[kind], shares->of[kind]);
}

static void add_cpus(struct json *json, const struct overview *overview,
                     const struct machine_rates *rates)
{
    json_begin_object(json, "cpu");
    json_real(json, "count", system_usable_cpus(overview->now));
    add_percent(json, "busy", rates->cpu);
    add_shares(json, &rates->shares);
    json_real(json, "limit", figure_real(overview->now->cgroup.cpu_limit) / SECOND);
    add_percent(json, "throttled", rates->throttled);
    json_end_object(json);
    json_begin_array(json, "cpus");
    for (size_t i = 0; i < overview->now->cpus.count; i++) {
        if (!overview->now->cpus.items[i].is_allowed)
            continue;
        struct cpu_shares shares = machine_cpu_shares(overview, i);
        json_begin_object(json, NULL);
        json_integer(json, "number", overview->now->cpus.items[i].number);
        add_percent(json, "busy", shares.busy);
        add_shares(json, &shares);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_load(struct json *json, const struct system_reading *now)
{
    static const char *const keys[PRESSURE_KINDS] = {"cpu", "memory", "io"};
    json_begin_array(json, "load");
    for (size_t i = 0; i < ARRAY_LENGTH(now->load); i++)
        json_real(json, NULL, now->load[i]);
    json_end_array(json);
    json_begin_object(json, "pressure");
    for (size_t kind = 0; kind < PRESSURE_KINDS; kind++)
        add_percent(json, keys[kind], now->pressure[kind].recent_some);
    json_end_object(json);
}

static void add_memory(struct json *json, const struct system_reading *now, struct traffic swap)
{
    json_begin_object(json, "memory");
    add_whole(json, "total", system_memory_size(now));
    add_whole(json, "used", system_memory_used(now));
    add_whole(json, "limit", figure_real(now->cgroup.memory_limit));
    json_end_object(json);
    json_begin_object(json, "swap");
    add_whole(json, "total", figure_real(now->memory.swap_total));
    add_whole(json, "used", figure_rise(now->memory.swap_free, now->memory.swap_total));
    add_whole(json, "in", swap.in);
    add_whole(json, "out", swap.out);
    json_end_object(json);
}

static void add_traffic(struct json *json, const char *key, const char *in, const char *out,
                        struct traffic traffic)
{
    json_begin_object(json, key);
    add_whole(json, in, traffic.in);
    add_whole(json, out, traffic.out);
    json_end_object(json);
}

static void add_gpu(struct json *json, const struct gpu_figures *gpu)
{
    json_begin_object(json, NULL);
    json_integer(json, "index", gpu->index);
    json_string(json, "name", gpu->name);
    add_whole(json, "busy", figure_real(gpu->values[GPU_BUSY]));
    add_whole(json, "memory_total", figure_real(gpu->values[GPU_MEMORY_TOTAL]));
    add_whole(json, "memory_used", figure_real(gpu->values[GPU_MEMORY_USED]));
    add_whole(json, "celsius", figure_real(gpu->values[GPU_TEMPERATURE]));
    json_real(json, "watts", figure_real(gpu->values[GPU_POWER]) / 1000);
    json_end_object(json);
}

static void add_cell(struct json *json, const struct task *task, enum task_column column,
                     double memory_size)
{
    const char *key = task_columns[column].json_key;
    enum cell_kind kind = task_columns[column].kind;
    double value = task_value(task, column, memory_size);
    if (kind == CELL_TEXT && task_text(task, column))
        json_string(json, key, task_text(task, column));
    else if (kind == CELL_LETTER)
        json_string(json, key, (char[]){task->state, '\0'});
    else if (kind == CELL_PERCENT)
        add_percent(json, key, value);
    else if (kind == CELL_TIME)
        add_hundredths(json, key, round(100 * value / SECOND) / 100);
    else
        add_whole(json, key, value);
}

static void add_task(struct json *json, const struct task *task, double memory_size)
{
    json_begin_object(json, NULL);
    for (enum task_column column = 0; column < TASK_COLUMNS; column++)
        add_cell(json, task, column, memory_size);
    json_string(json, "name", task->name);
    if (task->identity.tid)
        json_bool(json, "is_thread", true);
    json_end_object(json);
}

void top_write_json(struct output *output, const struct overview *overview,
                    const struct task_rows *rows)
{
    struct machine_rates rates = machine_rates_of(overview);
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_object(&json, NULL);
    add_hundredths(&json, "time", (double)clock_read(CLOCK_REALTIME) / SECOND);
    add_hundredths(&json, "uptime", figure_real(overview->now->uptime) / SECOND);
    add_cpus(&json, overview, &rates);
    add_load(&json, overview->now);
    add_memory(&json, overview->now, rates.swap);
    add_traffic(&json, "disk", "read", "write", rates.disk);
    add_traffic(&json, "network", "in", "out", rates.network);
    json_begin_array(&json, "gpus");
    for (size_t i = 0; overview->gpus && i < overview->gpus->gpus.count; i++)
        add_gpu(&json, &overview->gpus->gpus.items[i]);
    json_end_array(&json);
    json_begin_array(&json, "processes");
    double memory_size = system_memory_size(overview->now);
    FOR_EACH (row, rows)
        add_task(&json, row->task, memory_size);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}
