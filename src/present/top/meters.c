#include "present/top/meters.h"

#include <stdio.h>

#include "present/top/brief.h"

// Traffic below this is drawn as little, even if there has never been more.
#define LEAST_TRAFFIC_SCALE ((double)MIB)
#define NOTABLE_SHARE 0.1
#define NEARLY_FULL 0.9

void meters_deinit(struct meters *meters)
{
    FOR_EACH (meter, meters)
        buffer_deinit(&meter->text);
    vector_deinit(meters);
    vector_deinit(&meters->cpus);
}

struct cpu_shares machine_cpu_shares(const struct overview *overview, size_t position)
{
    const struct cpu_figures *cpu = &overview->now->cpus.items[position];
    return cpu_shares(
        overview->before ? system_find_cpu(overview->before, cpu->number, position) : NULL, cpu);
}

static struct cpu_shares mean_of_allowed_cpus(const struct overview *overview)
{
    struct cpu_shares sum = {0};
    double count = 0;
    for (size_t i = 0; i < overview->now->cpus.count; i++) {
        struct cpu_shares shares = machine_cpu_shares(overview, i);
        if (!overview->now->cpus.items[i].is_allowed || isnan(shares.busy))
            continue;
        for (size_t kind = 0; kind < TICK_KINDS; kind++)
            sum.of[kind] += shares.of[kind];
        sum.busy += shares.busy;
        count++;
    }
    for (size_t kind = 0; kind < TICK_KINDS; kind++)
        sum.of[kind] = count ? sum.of[kind] / count : NAN;
    sum.busy = count ? sum.busy / count : NAN;
    return sum;
}

struct machine_rates machine_rates_of(const struct overview *overview)
{
    const struct system_reading *before = overview->before, *now = overview->now;
    struct machine_rates rates = {.cpu = NAN, .throttled = NAN};
    rates.disk = rates.network = rates.swap = (struct traffic){NAN, NAN};
    rates.has_quota = now->cgroup.cpu_limit != FIGURE_UNKNOWN;
    rates.shares = mean_of_allowed_cpus(overview);
    FOR_EACH (task, overview->tasks) {
        if ((*task)->identity.tid)
            continue;
        rates.processes++;
        rates.threads += (*task)->threads;
        rates.running += (*task)->state == 'R';
    }
    if (!before)
        return rates;
    double used =
        figure_rate(before->cgroup.cpu_used, now->cgroup.cpu_used, system_seconds(before, now));
    rates.cpu = rates.has_quota ? used / SECOND / system_usable_cpus(now) : rates.shares.busy;
    rates.throttled = cgroup_throttled_share(&before->cgroup, &now->cgroup);
    rates.disk = system_disk_traffic(before, now);
    rates.network = system_network_traffic(before, now);
    rates.swap = system_swap_traffic(before, now);
    return rates;
}

static struct meter *next_meter(struct meters *meters, const char *label)
{
    vector_extend(meters, ++meters->next);
    struct meter *meter = &meters->items[meters->next - 1];
    if (strcmp(meter->label, label) != 0)
        meter->history_count = 0;
    snprintf(meter->label, sizeof meter->label, "%s", label);
    meter->text.count = 0;
    meter->style = STYLE_PLAIN;
    meter->has_bar = false;
    meter->least_scale = 0;
    memset(meter->bar, 0, sizeof meter->bar);
    return meter;
}

static void remember(struct meter *meter, double value, double least_scale)
{
    meter->least_scale = least_scale;
    memmove(meter->history, meter->history + 1, sizeof meter->history - sizeof *meter->history);
    meter->history[METER_HISTORY - 1] = (float)value;
    meter->history_count += meter->history_count < METER_HISTORY;
}

static void set_bar(struct meter *meter, double share)
{
    meter->has_bar = true;
    meter->bar[0] = (struct bar_part){share, STYLE_GOOD};
    remember(meter, share, 1);
}

static void add_percent(struct meter *meter, const char *before, double share)
{
    buffer_add_string(&meter->text, before);
    brief_whole(&meter->text, 100 * share + 0.5);
    buffer_add_string(&meter->text, isnan(share) ? "" : "%");
}

static void add_bytes(struct meter *meter, const char *before, double bytes)
{
    buffer_add_string(&meter->text, before);
    brief_bytes(&meter->text, bytes);
}

static void set_fullness(struct meter *meter, double used, double size)
{
    set_bar(meter, size > 0 ? used / size : NAN);
    add_bytes(meter, "", used);
    add_bytes(meter, "/", size);
    meter->style = used > NEARLY_FULL * size ? STYLE_BAD : STYLE_PLAIN;
}

static void fill_cpu_bar(struct bar_part *bar, const struct cpu_shares *shares)
{
    const double *of = shares->of;
    bar[0] = (struct bar_part){of[TICKS_USER] + of[TICKS_NICE], STYLE_GOOD};
    bar[1] = (struct bar_part){of[TICKS_SYSTEM] + of[TICKS_IRQ] + of[TICKS_SOFTIRQ], STYLE_KERNEL};
    bar[2] = (struct bar_part){of[TICKS_STEAL], STYLE_BAD};
    bar[3] = (struct bar_part){of[TICKS_IOWAIT], STYLE_DOUBTFUL};
}

static void update_cpus(struct meters *meters, const struct overview *overview)
{
    meters->cpus.count = 0;
    for (size_t i = 0; i < overview->now->cpus.count; i++) {
        if (!overview->now->cpus.items[i].is_allowed)
            continue;
        struct cpu_shares shares = machine_cpu_shares(overview, i);
        vector_push(&meters->cpus, {overview->now->cpus.items[i].number, shares.busy});
        fill_cpu_bar(vector_last(&meters->cpus)->bar, &shares);
    }
}

static void add_cpu(struct meters *meters, const struct system_reading *now,
                    const struct machine_rates *rates)
{
    struct meter *meter = next_meter(meters, "CPU");
    set_bar(meter, rates->cpu);
    if (!rates->has_quota)
        fill_cpu_bar(meter->bar, &rates->shares);
    add_percent(meter, "", rates->cpu);
    if (system_usable_cpus(now) > 0)
        buffer_format(&meter->text, " of %.4g", system_usable_cpus(now));
}

static void add_load(struct meters *meters, const struct system_reading *now)
{
    struct meter *meter = next_meter(meters, "Load");
    for (size_t i = 0; i < ARRAY_LENGTH(now->load); i++)
        buffer_format(&meter->text, isnan(now->load[i]) ? "%s-" : "%s%.2f", i ? " " : "",
                      now->load[i]);
    meter->style = now->load[0] > (double)now->cpus.count ? STYLE_DOUBTFUL : STYLE_PLAIN;
    remember(meter, now->load[0], (double)MAX(now->cpus.count, 1));
}

static void add_memory(struct meters *meters, const struct system_reading *now)
{
    struct meter *meter = next_meter(meters, "Mem");
    double size = system_memory_size(now);
    set_fullness(meter, system_memory_used(now), size);
    double cache = figure_rise(now->memory.free, now->memory.available);
    if (size == figure_real(now->memory.total))
        meter->bar[1] = (struct bar_part){cache / size, STYLE_DOUBTFUL};
}

static void add_swap(struct meters *meters, const struct memory_figures *memory,
                     struct traffic traffic)
{
    struct meter *meter = next_meter(meters, "Swap");
    if (!memory->swap_total) {
        buffer_add_string(&meter->text, "none");
        meter->style = STYLE_FAINT;
        return;
    }
    set_fullness(meter, figure_rise(memory->swap_free, memory->swap_total),
                 figure_real(memory->swap_total));
    if (traffic.in + traffic.out > 0)
        meter->bar[0].style = meter->style = STYLE_BAD;
}

static void add_traffic(struct meter *meter, const char *in, const char *out,
                        struct traffic traffic)
{
    add_bytes(meter, in, traffic.in);
    buffer_add_string(&meter->text, isnan(traffic.in) ? "" : "/s");
    add_bytes(meter, out, traffic.out);
    buffer_add_string(&meter->text, isnan(traffic.out) ? "" : "/s");
    remember(meter, traffic.in + traffic.out, LEAST_TRAFFIC_SCALE);
}

static void add_pressure(struct meters *meters, const struct system_reading *now)
{
    static const char *const names[PRESSURE_KINDS] = {"cpu ", " mem ", " io "};
    struct meter *meter = next_meter(meters, "Stall");
    double worst = NAN;
    for (size_t kind = 0; kind < PRESSURE_KINDS; kind++) {
        add_percent(meter, names[kind], now->pressure[kind].recent_some);
        worst = fmax(worst, now->pressure[kind].recent_some);
    }
    meter->style = worst >= NOTABLE_SHARE ? STYLE_DOUBTFUL : STYLE_PLAIN;
    remember(meter, worst, 1);
}

static void add_tasks(struct meters *meters, const struct system_reading *now,
                      const struct machine_rates *rates)
{
    struct meter *meter = next_meter(meters, "Tasks");
    if (rates->processes)
        buffer_format(&meter->text, "%zu, %zu thr, %zu run; ", rates->processes, rates->threads,
                      rates->running);
    buffer_add_string(&meter->text, "up ");
    double seconds = figure_real(now->uptime) / SECOND;
    if (seconds < 24 * 3600)
        buffer_format(&meter->text, "%dh%02dm", (int)seconds / 3600, (int)seconds / 60 % 60);
    else
        brief_time(&meter->text, seconds * SECOND);
}

static void add_limits(struct meters *meters, const struct cgroup_figures *cgroup,
                       const struct machine_rates *rates)
{
    if (!rates->has_quota && cgroup->memory_limit == FIGURE_UNKNOWN)
        return;
    struct meter *meter = next_meter(meters, "Limit");
    if (rates->has_quota)
        buffer_format(&meter->text, "%.4g CPUs, ", (double)cgroup->cpu_limit / SECOND);
    if (cgroup->memory_limit != FIGURE_UNKNOWN) {
        add_bytes(meter, "", (double)cgroup->memory_limit);
        buffer_add_string(&meter->text, " ");
    }
    buffer_add_string(&meter->text, "by the cgroup");
    meter = next_meter(meters, rates->has_quota ? "Quota" : "");
    if (!rates->has_quota)
        return;
    add_percent(meter, "throttled ", rates->throttled);
    meter->style = rates->throttled >= NOTABLE_SHARE ? STYLE_BAD : STYLE_PLAIN;
    remember(meter, rates->throttled, 1);
}

static void add_gpu(struct meters *meters, const struct gpu_figures *gpu)
{
    const uint64_t *values = gpu->values;
    AUTO_FREE char *label = string_format("GPU%u", gpu->index);
    struct meter *meter = next_meter(meters, label);
    set_bar(meter, figure_real(values[GPU_BUSY]) / 100);
    add_percent(meter, "", meter->bar[0].share);
    if (values[GPU_TEMPERATURE] != FIGURE_UNKNOWN)
        buffer_format(&meter->text, " %u°C", (unsigned)values[GPU_TEMPERATURE]);
    if (figure_real(values[GPU_TEMPERATURE]) > GPU_HOT ||
        (values[GPU_CLOCK_REASONS] != FIGURE_UNKNOWN &&
         values[GPU_CLOCK_REASONS] & GPU_THROTTLING_REASONS))
        meter->style = STYLE_BAD;
    set_fullness(next_meter(meters, "VRAM"), figure_real(values[GPU_MEMORY_USED]),
                 figure_real(values[GPU_MEMORY_TOTAL]));
}

void meters_update(struct meters *meters, const struct overview *overview)
{
    const struct system_reading *now = overview->now;
    struct machine_rates rates = machine_rates_of(overview);
    update_cpus(meters, overview);
    meters->next = 0;
    add_cpu(meters, now, &rates);
    add_load(meters, now);
    add_memory(meters, now);
    add_pressure(meters, now);
    add_swap(meters, &now->memory, rates.swap);
    add_traffic(next_meter(meters, "Disk"), "rd ", " wr ", rates.disk);
    add_tasks(meters, now, &rates);
    add_traffic(next_meter(meters, "Net"), "in ", " out ", rates.network);
    add_limits(meters, &now->cgroup, &rates);
    for (size_t i = 0; overview->gpus && i < overview->gpus->gpus.count; i++)
        add_gpu(meters, &overview->gpus->gpus.items[i]);
    while (meters->count > meters->next)
        buffer_deinit(&meters->items[--meters->count].text);
}
