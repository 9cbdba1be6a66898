#include "collect/system/gpus.h"

#include <dlfcn.h>

#include "collect/system/nvml.h"

#define MAX_GPUS 1024
#define MAX_PROCESSES 65536

typedef int plain_call(void);
typedef int number_call(nvml_device, void *result);
typedef int chosen_number_call(nvml_device, unsigned which, unsigned *result);
typedef int pair_call(nvml_device, unsigned *first, unsigned *second);
typedef int errors_call(nvml_device, unsigned kind, unsigned since, uint64_t *result);
typedef int text_call(nvml_device, char *text, unsigned size);
typedef int processes_call(nvml_device, unsigned *count, struct nvml_process *processes);

enum call_shape {
    CALL_NUMBER,
    CALL_CHOSEN_NUMBER,
    CALL_WIDE_NUMBER,
    CALL_FIRST_OF_PAIR,
    CALL_VERSION,
    CALL_ERRORS,
    CALL_UTILIZATION, // this and the next two give several figures, from their own on
    CALL_MEMORY,
    CALL_MEMORY_V1,
};

// Where two give the same figure, the second is for drivers that lack the first.
static const struct figure_call {
    enum gpu_figure figure;
    const char *name;
    enum call_shape shape;
    unsigned which;
} figure_calls[] = {
    {GPU_BUSY, "nvmlDeviceGetUtilizationRates", CALL_UTILIZATION},
    {GPU_MEMORY_TOTAL, "nvmlDeviceGetMemoryInfo_v2", CALL_MEMORY},
    {GPU_MEMORY_TOTAL, "nvmlDeviceGetMemoryInfo", CALL_MEMORY_V1},
    {GPU_TEMPERATURE, "nvmlDeviceGetTemperature", CALL_CHOSEN_NUMBER, NVML_OF_DIE},
    {GPU_POWER, "nvmlDeviceGetPowerUsage"},
    {GPU_POWER_LIMIT, "nvmlDeviceGetPowerManagementLimit"},
    {GPU_POWER_CAP, "nvmlDeviceGetEnforcedPowerLimit"},
    {GPU_FAN, "nvmlDeviceGetFanSpeed"},
    {GPU_GRAPHICS_CLOCK, "nvmlDeviceGetClockInfo", CALL_CHOSEN_NUMBER, NVML_OF_GRAPHICS},
    {GPU_SM_CLOCK, "nvmlDeviceGetClockInfo", CALL_CHOSEN_NUMBER, NVML_OF_SM},
    {GPU_MEMORY_CLOCK, "nvmlDeviceGetClockInfo", CALL_CHOSEN_NUMBER, NVML_OF_MEMORY},
    {GPU_MAX_GRAPHICS_CLOCK, "nvmlDeviceGetMaxClockInfo", CALL_CHOSEN_NUMBER, NVML_OF_GRAPHICS},
    {GPU_MAX_SM_CLOCK, "nvmlDeviceGetMaxClockInfo", CALL_CHOSEN_NUMBER, NVML_OF_SM},
    {GPU_MAX_MEMORY_CLOCK, "nvmlDeviceGetMaxClockInfo", CALL_CHOSEN_NUMBER, NVML_OF_MEMORY},
    {GPU_PERFORMANCE_STATE, "nvmlDeviceGetPerformanceState"},
    {GPU_CLOCK_REASONS, "nvmlDeviceGetCurrentClocksEventReasons", CALL_WIDE_NUMBER},
    {GPU_CLOCK_REASONS, "nvmlDeviceGetCurrentClocksThrottleReasons", CALL_WIDE_NUMBER},
    {GPU_PERSISTENCE_MODE, "nvmlDeviceGetPersistenceMode"},
    {GPU_DISPLAY_ACTIVE, "nvmlDeviceGetDisplayActive"},
    {GPU_COMPUTE_MODE, "nvmlDeviceGetComputeMode"},
    {GPU_MIG_MODE, "nvmlDeviceGetMigMode", CALL_FIRST_OF_PAIR},
    {GPU_ECC_ERRORS, "nvmlDeviceGetTotalEccErrors", CALL_ERRORS},
    {GPU_LINK_GENERATION, "nvmlDeviceGetCurrPcieLinkGeneration"},
    {GPU_MAX_LINK_GENERATION, "nvmlDeviceGetMaxPcieLinkGeneration"},
    {GPU_LINK_WIDTH, "nvmlDeviceGetCurrPcieLinkWidth"},
    {GPU_MAX_LINK_WIDTH, "nvmlDeviceGetMaxPcieLinkWidth"},
    {GPU_COMPUTE_CAPABILITY, "nvmlDeviceGetCudaComputeCapability", CALL_VERSION},
};

// Some drivers' `_v3` write entries of a size that no header gives.
static const struct {
    const char *name;
    bool computes;
} process_calls[] = {
    {"nvmlDeviceGetComputeRunningProcesses_v2", true},
    {"nvmlDeviceGetMPSComputeRunningProcesses_v2", true},
    {"nvmlDeviceGetGraphicsRunningProcesses_v2", false},
};

struct gpu_reader {
    void *library;
    const char *(*explain)(int status);
    void *figure_functions[ARRAY_LENGTH(figure_calls)];
    processes_call *process_functions[ARRAY_LENGTH(process_calls)];
    VECTOR(nvml_device) devices; // NULL for one that cannot be opened
    VECTOR(struct nvml_process) processes;
    struct gpu_reading reading;
};

// Calls a function by its name; a driver may lack any of them.
#define CALL(reader, name, type, ...)                                                              \
    ({                                                                                             \
        __typeof__(type) *function = dlsym((reader)->library, name);                               \
        function ? function(__VA_ARGS__) : NVML_NO_SUCH_FUNCTION;                                  \
    })

static void read_text(struct gpu_reader *reader, nvml_device device, const char *name, char *text)
{
    if (CALL(reader, name, text_call, device, text, GPU_TEXT_SIZE) != NVML_OK)
        *text = '\0';
}

static void add_gpu(struct gpu_reader *reader, unsigned index)
{
    struct gpu_figures gpu = {.index = index};
    nvml_device device = NULL;
    int status =
        CALL(reader, "nvmlDeviceGetHandleByIndex_v2", int(unsigned, nvml_device *), index, &device);
    if (status == NVML_OK) {
        read_text(reader, device, "nvmlDeviceGetName", gpu.name);
        read_text(reader, device, "nvmlDeviceGetUUID", gpu.uuid);
        read_text(reader, device, "nvmlDeviceGetSerial", gpu.serial);
        read_text(reader, device, "nvmlDeviceGetVbiosVersion", gpu.vbios_version);
        struct nvml_pci pci;
        if (CALL(reader, "nvmlDeviceGetPciInfo_v3", number_call, device, &pci) == NVML_OK)
            memcpy(gpu.bus_id, pci.bus_id, sizeof pci.bus_id);
    } else {
        gpu.fault = reader->explain(status);
    }
    vector_push(&reader->devices, status == NVML_OK ? device : NULL);
    vector_push(&reader->reading.gpus, gpu);
}

static void describe(struct gpu_reader *reader)
{
    for (size_t i = 0; i < ARRAY_LENGTH(figure_calls); i++)
        reader->figure_functions[i] = dlsym(reader->library, figure_calls[i].name);
    for (size_t i = 0; i < ARRAY_LENGTH(process_calls); i++)
        reader->process_functions[i] = dlsym(reader->library, process_calls[i].name);
    if (CALL(reader, "nvmlSystemGetDriverVersion", int(char *, unsigned),
             reader->reading.driver_version, GPU_TEXT_SIZE) != NVML_OK)
        *reader->reading.driver_version = '\0';
    unsigned version = 0, count = 0;
    CALL(reader, "nvmlSystemGetCudaDriverVersion_v2", int(unsigned *), &version);
    reader->reading.cuda_version = version ? version : FIGURE_UNKNOWN;
    CALL(reader, "nvmlDeviceGetCount_v2", int(unsigned *), &count);
    for (unsigned index = 0; index < MIN(count, MAX_GPUS); index++)
        add_gpu(reader, index);
}

struct error *gpu_reader_create(struct gpu_reader **created)
{
    struct gpu_reader reader = {.library = dlopen(NVML_LIBRARY, RTLD_LAZY)};
    if (!reader.library || !(reader.explain = dlsym(reader.library, "nvmlErrorString")))
        return error_create("there is no NVIDIA driver here (%s); install it, or start the "
                            "container with the GPUs, as `docker run --gpus all` does",
                            dlerror());
    int status = CALL(&reader, "nvmlInit_v2", plain_call);
    if (status != NVML_OK)
        return error_create("the NVIDIA driver does not answer: %s; check that its kernel module "
                            "is loaded, and has the version of " NVML_LIBRARY,
                            reader.explain(status));
    describe(&reader);
    *created = NEW(struct gpu_reader);
    **created = reader;
    return NULL;
}

void gpu_reader_destroy(struct gpu_reader *reader)
{
    if (!reader)
        return;
    CALL(reader, "nvmlShutdown", plain_call);
    FOR_EACH (gpu, &reader->reading.gpus)
        vector_deinit(&gpu->processes);
    vector_deinit(&reader->reading.gpus);
    vector_deinit(&reader->devices);
    vector_deinit(&reader->processes);
    free(reader);
}

static size_t figures_given(enum call_shape shape)
{
    return shape == CALL_UTILIZATION ? 2 : shape == CALL_MEMORY || shape == CALL_MEMORY_V1 ? 4 : 1;
}

static int call_for_memory(number_call *function, bool is_v1, nvml_device device, uint64_t *values)
{
    struct nvml_memory_v1 old = {0};
    struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};
    int status = function(device, is_v1 ? (void *)&old : &memory);
    values[0] = is_v1 ? old.total : memory.total;
    values[1] = is_v1 ? FIGURE_UNKNOWN : memory.reserved;
    values[2] = is_v1 ? old.free : memory.free;
    values[3] = is_v1 ? old.used : memory.used;
    return status;
}

static int call_for_figures(const struct figure_call *call, void *function, nvml_device device,
                            uint64_t *values)
{
    struct nvml_utilization pair = {0};
    unsigned *first = &pair.gpu, *second = &pair.memory;
    int status = NVML_OK;
    switch (call->shape) {
    case CALL_WIDE_NUMBER:
        return ((number_call *)function)(device, values);
    case CALL_ERRORS:
        return ((errors_call *)function)(device, NVML_UNCORRECTED, NVML_SINCE_LOADING, values);
    case CALL_MEMORY:
    case CALL_MEMORY_V1:
        return call_for_memory(function, call->shape == CALL_MEMORY_V1, device, values);
    case CALL_NUMBER:
    case CALL_UTILIZATION:
        status = ((number_call *)function)(device, &pair);
        break;
    case CALL_CHOSEN_NUMBER:
        status = ((chosen_number_call *)function)(device, call->which, first);
        break;
    case CALL_FIRST_OF_PAIR:
    case CALL_VERSION:
        status = ((pair_call *)function)(device, first, second);
        break;
    }
    values[0] = call->shape == CALL_VERSION ? *first * 10 + *second : *first;
    values[1] = *second;
    return status;
}

static void read_figures(struct gpu_reader *reader, nvml_device device, uint64_t wanted,
                         struct gpu_figures *gpu)
{
    gpu->fault = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(figure_calls); i++) {
        const struct figure_call *call = &figure_calls[i];
        size_t count = figures_given(call->shape);
        if (!(wanted >> call->figure & (GPU_WANT(count) - 1)) || !reader->figure_functions[i] ||
            gpu->values[call->figure] != FIGURE_UNKNOWN)
            continue;
        uint64_t values[4];
        int status = call_for_figures(call, reader->figure_functions[i], device, values);
        if (status == NVML_OK)
            memcpy(&gpu->values[call->figure], values, count * sizeof *values);
        else if (status == NVML_GPU_LOST)
            gpu->fault = reader->explain(status);
    }
    if (gpu->values[GPU_PERFORMANCE_STATE] == NVML_NO_PERFORMANCE_STATE)
        gpu->values[GPU_PERFORMANCE_STATE] = FIGURE_UNKNOWN;
}

static bool list_processes(struct gpu_reader *reader, processes_call *function, nvml_device device)
{
    reader->processes.count = 0;
    // More may start between two calls.
    for (unsigned room = 64, count; function && room <= MAX_PROCESSES;
         room = 2 * MAX(room, MIN(count, MAX_PROCESSES))) {
        vector_reserve(&reader->processes, room);
        count = room;
        int status = function(device, &count, reader->processes.items);
        if (status == NVML_OK)
            reader->processes.count = MIN(count, room);
        if (status != NVML_TOO_SMALL)
            return status == NVML_OK;
    }
    return false;
}

// One that both computes and draws is in two lists, with all of its memory in each.
static struct gpu_process *process_on(struct gpu_figures *gpu, const struct nvml_process *listed)
{
    FOR_EACH (process, &gpu->processes)
        if (process->pid == (int)listed->pid)
            return process;
    vector_push(&gpu->processes, {.pid = (int)listed->pid, .memory = listed->memory});
    return vector_last(&gpu->processes);
}

static void read_processes(struct gpu_reader *reader, nvml_device device, struct gpu_figures *gpu)
{
    for (size_t i = 0; i < ARRAY_LENGTH(process_calls); i++) {
        gpu->knows_processes |= list_processes(reader, reader->process_functions[i], device);
        FOR_EACH (listed, &reader->processes) {
            struct gpu_process *process = process_on(gpu, listed);
            process->computes |= process_calls[i].computes;
            process->draws |= !process_calls[i].computes;
        }
    }
}

const struct gpu_reading *gpu_read(struct gpu_reader *reader, uint64_t wanted)
{
    FOR_EACH (gpu, &reader->reading.gpus) {
        nvml_device device = reader->devices.items[gpu->index];
        for (size_t figure = 0; figure < GPU_FIGURES; figure++)
            gpu->values[figure] = FIGURE_UNKNOWN;
        gpu->processes.count = 0;
        gpu->knows_processes = false;
        if (device)
            read_figures(reader, device, wanted, gpu);
        if (device && wanted & GPU_WANT_PROCESSES)
            read_processes(reader, device, gpu);
    }
    return &reader->reading;
}
