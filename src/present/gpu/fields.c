#include "present/gpu/fields.h"

#include <inttypes.h>

#define TEXT(member) FIELD_TEXT, .text_offset = offsetof(struct gpu_figures, member)
#define REASON(name, bit)                                                                          \
    {                                                                                              \
        "clocks_event_reasons." name, "clocks_throttle_reasons." name, FIELD_REASON,               \
            GPU_CLOCK_REASONS, .reason = (bit)                                                     \
    }

static const char *const switches[] = {"Disabled", "Enabled", NULL};
static const char *const compute_modes[] = {"Default", "Exclusive_Thread", "Prohibited",
                                            "Exclusive_Process", NULL};

const struct gpu_field gpu_fields[] = {
    {"timestamp", NULL, FIELD_TIME},
    {"driver_version", NULL, FIELD_DRIVER},
    {"count", NULL, FIELD_COUNT},
    {"index", NULL, FIELD_INDEX},
    {"name", "gpu_name", TEXT(name)},
    {"serial", "gpu_serial", TEXT(serial)},
    {"uuid", "gpu_uuid", TEXT(uuid)},
    {"pci.bus_id", "gpu_bus_id", TEXT(bus_id)},
    {"vbios_version", NULL, TEXT(vbios_version)},
    {"compute_cap", NULL, FIELD_VERSION, GPU_COMPUTE_CAPABILITY},
    {"utilization.gpu", NULL, FIELD_NUMBER, GPU_BUSY, "%"},
    {"utilization.memory", NULL, FIELD_NUMBER, GPU_MEMORY_BUSY, "%"},
    {"memory.total", NULL, FIELD_MEBIBYTES, GPU_MEMORY_TOTAL, "MiB"},
    {"memory.reserved", NULL, FIELD_MEBIBYTES, GPU_MEMORY_RESERVED, "MiB"},
    {"memory.used", NULL, FIELD_MEBIBYTES, GPU_MEMORY_USED, "MiB"},
    {"memory.free", NULL, FIELD_MEBIBYTES, GPU_MEMORY_FREE, "MiB"},
    {"temperature.gpu", NULL, FIELD_NUMBER, GPU_TEMPERATURE},
    {"fan.speed", NULL, FIELD_NUMBER, GPU_FAN, "%"},
    {"power.draw", NULL, FIELD_WATTS, GPU_POWER, "W"},
    {"power.limit", NULL, FIELD_WATTS, GPU_POWER_LIMIT, "W"},
    {"enforced.power.limit", NULL, FIELD_WATTS, GPU_POWER_CAP, "W"},
    {"pstate", NULL, FIELD_PERFORMANCE_STATE, GPU_PERFORMANCE_STATE},
    {"clocks.current.graphics", "clocks.gr", FIELD_NUMBER, GPU_GRAPHICS_CLOCK, "MHz"},
    {"clocks.current.sm", "clocks.sm", FIELD_NUMBER, GPU_SM_CLOCK, "MHz"},
    {"clocks.current.memory", "clocks.mem", FIELD_NUMBER, GPU_MEMORY_CLOCK, "MHz"},
    {"clocks.max.graphics", "clocks.max.gr", FIELD_NUMBER, GPU_MAX_GRAPHICS_CLOCK, "MHz"},
    {"clocks.max.sm", NULL, FIELD_NUMBER, GPU_MAX_SM_CLOCK, "MHz"},
    {"clocks.max.memory", "clocks.max.mem", FIELD_NUMBER, GPU_MAX_MEMORY_CLOCK, "MHz"},
    {"clocks_event_reasons.active", "clocks_throttle_reasons.active", FIELD_MASK,
     GPU_CLOCK_REASONS},
    REASON("gpu_idle", GPU_REASON_IDLE),
    REASON("applications_clocks_setting", GPU_REASON_CLOCK_SETTING),
    REASON("sw_power_cap", GPU_REASON_POWER_CAP),
    REASON("hw_slowdown", GPU_REASON_HARDWARE_SLOWDOWN),
    REASON("hw_thermal_slowdown", GPU_REASON_HARDWARE_THERMAL),
    REASON("hw_power_brake_slowdown", GPU_REASON_POWER_BRAKE),
    REASON("sw_thermal_slowdown", GPU_REASON_SOFTWARE_THERMAL),
    REASON("sync_boost", GPU_REASON_SYNC_BOOST),
    {"persistence_mode", NULL, FIELD_STATE, GPU_PERSISTENCE_MODE, .states = switches},
    {"display_active", NULL, FIELD_STATE, GPU_DISPLAY_ACTIVE, .states = switches},
    {"compute_mode", NULL, FIELD_STATE, GPU_COMPUTE_MODE, .states = compute_modes},
    {"mig.mode.current", NULL, FIELD_STATE, GPU_MIG_MODE, .states = switches},
    {"ecc.errors.uncorrected.volatile.total", NULL, FIELD_NUMBER, GPU_ECC_ERRORS},
    {"pcie.link.gen.current", NULL, FIELD_NUMBER, GPU_LINK_GENERATION},
    {"pcie.link.gen.max", NULL, FIELD_NUMBER, GPU_MAX_LINK_GENERATION},
    {"pcie.link.width.current", NULL, FIELD_NUMBER, GPU_LINK_WIDTH},
    {"pcie.link.width.max", NULL, FIELD_NUMBER, GPU_MAX_LINK_WIDTH},
    {0},
};

const struct gpu_field gpu_process_fields[] = {
    {"timestamp", NULL, FIELD_TIME},
    {"gpu_name", NULL, TEXT(name)},
    {"gpu_bus_id", NULL, TEXT(bus_id)},
    {"gpu_serial", NULL, TEXT(serial)},
    {"gpu_uuid", NULL, TEXT(uuid)},
    {"pid", NULL, FIELD_PID},
    {"process_name", "name", FIELD_PROCESS_NAME},
    {"used_gpu_memory", "used_memory", FIELD_PROCESS_MEMORY, .unit = "MiB"},
    {0},
};

const struct gpu_field *gpu_field_find(const struct gpu_field *fields, const char *name)
{
    for (const struct gpu_field *field = fields; field->name; field++)
        if (strcmp(field->name, name) == 0 || (field->alias && strcmp(field->alias, name) == 0))
            return field;
    return NULL;
}

double gpu_field_number(const struct gpu_field *field, const struct gpu_subject *subject)
{
    double figure = figure_real(subject->gpu->values[field->figure]);
    switch (field->kind) {
    case FIELD_NUMBER:
        return figure;
    case FIELD_MEBIBYTES:
        return floor(figure / MIB);
    case FIELD_WATTS:
        return figure / 1000;
    case FIELD_INDEX:
        return subject->gpu->index;
    case FIELD_COUNT:
        return (double)subject->reading->gpus.count;
    case FIELD_PID:
        return subject->process->pid;
    case FIELD_PROCESS_MEMORY:
        return floor(figure_real(subject->process->memory) / MIB);
    default:
        return NAN;
    }
}

static void write_time(struct buffer *into)
{
    uint64_t now = clock_read(CLOCK_REALTIME);
    struct tm local;
    char text[32];
    strftime(text, sizeof text, "%Y/%m/%d %T",
             localtime_r(&(time_t){(time_t)(now / SECOND)}, &local));
    buffer_format(into, "%s.%03" PRIu64, text, now % SECOND / MILLISECOND);
}

static void write_known(struct buffer *into, const struct gpu_field *field,
                        const struct gpu_subject *subject, uint64_t figure)
{
    switch (field->kind) {
    case FIELD_STATE:
        for (size_t state = 0; field->states[state]; state++)
            buffer_add_string(into, state == figure ? field->states[state] : "");
        break;
    case FIELD_REASON:
        buffer_add_string(into, figure & field->reason ? "Active" : "Not Active");
        break;
    case FIELD_MASK:
        buffer_format(into, "0x%016" PRIX64, figure);
        break;
    case FIELD_PERFORMANCE_STATE:
        buffer_format(into, "P%" PRIu64, figure);
        break;
    case FIELD_VERSION:
        buffer_format(into, "%" PRIu64 ".%" PRIu64, figure / 10, figure % 10);
        break;
    case FIELD_TEXT:
        buffer_add_string(into, (const char *)subject->gpu + field->text_offset);
        break;
    case FIELD_DRIVER:
        buffer_add_string(into, subject->reading->driver_version);
        break;
    case FIELD_TIME:
        write_time(into);
        break;
    case FIELD_PROCESS_NAME:
        buffer_add_string(into, subject->process_name ? subject->process_name : "");
        break;
    default:
        break;
    }
}

bool gpu_field_write(struct buffer *into, const struct gpu_field *field,
                     const struct gpu_subject *subject)
{
    size_t start = into->count;
    uint64_t figure = subject->gpu->values[field->figure];
    double number = gpu_field_number(field, subject);
    if (!isnan(number))
        buffer_format(into, "%.*f", field->kind == FIELD_WATTS ? 2 : 0, number);
    else if (!gpu_field_has_figure(field) || figure != FIGURE_UNKNOWN)
        write_known(into, field, subject, figure);
    return into->count > start;
}
