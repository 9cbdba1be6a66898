// Stands in for libnvidia-ml.so.1. It is built against NVIDIA's header, so its functions and
// structs are the real ones, and it holds sonde's own declarations against them.
//
// GPU 0 is a busy, throttled card; GPU 1 has no fan and reports little; GPU 2 may not be opened.
// STAND_IN_PID is a process on GPU 0. STAND_IN is one of: no-driver, none, lost, crowded.
// With -DOLD_DRIVER it lacks the newer functions.
#if __has_include(<nvml.h>)
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../src/analyse/system/gpu_figures.h"
#include "../../src/collect/system/nvml.h"

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #theirs)
#define SAME_FIELD(ours, field, theirs, their_field)                                               \
    SAME(offsetof(struct ours, field), offsetof(theirs, their_field));                             \
    SAME(sizeof(((struct ours *)0)->field), sizeof(((theirs *)0)->their_field));                   \
    SAME(sizeof(struct ours), sizeof(theirs))

SAME(NVML_OK, NVML_SUCCESS);
SAME(NVML_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(NVML_NO_SUCH_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(NVML_GPU_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(NVML_OF_GRAPHICS, NVML_CLOCK_GRAPHICS);
SAME(NVML_OF_SM, NVML_CLOCK_SM);
SAME(NVML_OF_MEMORY, NVML_CLOCK_MEM);
SAME(NVML_OF_DIE, NVML_TEMPERATURE_GPU);
SAME(NVML_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(NVML_SINCE_LOADING, NVML_VOLATILE_ECC);
SAME(NVML_NO_PERFORMANCE_STATE, NVML_PSTATE_UNKNOWN);
SAME(NVML_MEMORY_VERSION, nvmlMemory_v2);
SAME(GPU_TEXT_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(GPU_TEXT_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(GPU_REASON_IDLE, nvmlClocksEventReasonGpuIdle);
SAME(GPU_REASON_CLOCK_SETTING, nvmlClocksEventReasonApplicationsClocksSetting);
SAME(GPU_REASON_POWER_CAP, nvmlClocksEventReasonSwPowerCap);
SAME(GPU_REASON_HARDWARE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown);
SAME(GPU_REASON_SYNC_BOOST, nvmlClocksEventReasonSyncBoost);
SAME(GPU_REASON_SOFTWARE_THERMAL, nvmlClocksEventReasonSwThermalSlowdown);
SAME(GPU_REASON_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(GPU_REASON_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME_FIELD(nvml_utilization, gpu, nvmlUtilization_t, gpu);
SAME_FIELD(nvml_utilization, memory, nvmlUtilization_t, memory);
SAME_FIELD(nvml_memory_v1, total, nvmlMemory_t, total);
SAME_FIELD(nvml_memory_v1, free, nvmlMemory_t, free);
SAME_FIELD(nvml_memory_v1, used, nvmlMemory_t, used);
SAME_FIELD(nvml_memory, total, nvmlMemory_v2_t, total);
SAME_FIELD(nvml_memory, reserved, nvmlMemory_v2_t, reserved);
SAME_FIELD(nvml_memory, free, nvmlMemory_v2_t, free);
SAME_FIELD(nvml_memory, used, nvmlMemory_v2_t, used);
SAME_FIELD(nvml_pci, bus_id, nvmlPciInfo_t, busId);
SAME_FIELD(nvml_process, pid, nvmlProcessInfo_v2_t, pid);
SAME_FIELD(nvml_process, memory, nvmlProcessInfo_v2_t, usedGpuMemory);

#define MEBI (1ULL << 20)

static char gpus[3];

static bool is(const char *state)
{
    const char *given = getenv("STAND_IN");
    return given && strcmp(given, state) == 0;
}

static int number_of(nvmlDevice_t device)
{
    return (int)((char *)device - gpus);
}

static nvmlReturn_t status_of(nvmlDevice_t device)
{
    return is("lost")          ? NVML_ERROR_GPU_IS_LOST
           : number_of(device) ? NVML_ERROR_NOT_SUPPORTED
                               : NVML_SUCCESS;
}

// A call that fails leaves rubbish behind.
#define GIVE(result, ...) (*(result) = (__VA_ARGS__), status_of(device))
#define FIGURE(name, type, ...)                                                                    \
    nvmlReturn_t name(nvmlDevice_t device, __typeof__(type) *result)                               \
    {                                                                                              \
        return GIVE(result, __VA_ARGS__);                                                          \
    }
#define TEXT(name, ...)                                                                            \
    nvmlReturn_t name(nvmlDevice_t device, char *text, unsigned size)                              \
    {                                                                                              \
        snprintf(text, size, __VA_ARGS__);                                                         \
        return NVML_SUCCESS;                                                                       \
    }

TEXT(nvmlDeviceGetName, "%s", number_of(device) ? "=Odd,\033[2J card" : "NVIDIA H100 80GB HBM3")
TEXT(nvmlDeviceGetUUID, "GPU-0000000%d-aaaa-bbbb-cccc-dddddddddddd", number_of(device))
TEXT(nvmlDeviceGetSerial, "165000000000%d", number_of(device))
TEXT(nvmlDeviceGetVbiosVersion, "96.00.74.00.0%d", number_of(device))

FIGURE(nvmlDeviceGetUtilizationRates, nvmlUtilization_t, (nvmlUtilization_t){97, 41})
FIGURE(nvmlDeviceGetMemoryInfo, nvmlMemory_t,
       (nvmlMemory_t){81559 * MEBI, 20000 * MEBI, 61559 * MEBI})
FIGURE(nvmlDeviceGetPowerUsage, unsigned, 689120)
FIGURE(nvmlDeviceGetPowerManagementLimit, unsigned, 700000)
FIGURE(nvmlDeviceGetEnforcedPowerLimit, unsigned, 690000)
FIGURE(nvmlDeviceGetFanSpeed, unsigned, 104)
FIGURE(nvmlDeviceGetPerformanceState, nvmlPstates_t, NVML_PSTATE_2)
FIGURE(nvmlDeviceGetCurrentClocksThrottleReasons, unsigned long long, 0x24)
FIGURE(nvmlDeviceGetPersistenceMode, nvmlEnableState_t, NVML_FEATURE_ENABLED)
FIGURE(nvmlDeviceGetDisplayActive, nvmlEnableState_t, NVML_FEATURE_DISABLED)
FIGURE(nvmlDeviceGetComputeMode, nvmlComputeMode_t, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS)
FIGURE(nvmlDeviceGetCurrPcieLinkGeneration, unsigned, 4)
FIGURE(nvmlDeviceGetMaxPcieLinkGeneration, unsigned, 5)
FIGURE(nvmlDeviceGetCurrPcieLinkWidth, unsigned, 8)
FIGURE(nvmlDeviceGetMaxPcieLinkWidth, unsigned, 16)

#ifndef OLD_DRIVER
FIGURE(nvmlDeviceGetCurrentClocksEventReasons, unsigned long long, 0x24)

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return GIVE(memory, (nvmlMemory_v2_t){nvmlMemory_v2, 81559 * MEBI, 559 * MEBI, 20000 * MEBI,
                                          61000 * MEBI});
}
#endif

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *result)
{
    *result = number_of(device) ? 88 : 83;
    return sensor == NVML_TEMPERATURE_GPU && !is("lost") ? NVML_SUCCESS : NVML_ERROR_GPU_IS_LOST;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *result)
{
    return GIVE(result, type == NVML_CLOCK_MEM ? 2619 : type == NVML_CLOCK_SM ? 1410 : 1395);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *result)
{
    return GIVE(result, type == NVML_CLOCK_MEM ? 2620 : type == NVML_CLOCK_SM ? 1980 : 1965);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
    *pending = NVML_DEVICE_MIG_ENABLE;
    return GIVE(current, NVML_DEVICE_MIG_DISABLE);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    *minor = 0;
    return GIVE(major, 9);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long *result)
{
    return GIVE(result, type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && counter == NVML_VOLATILE_ECC
                            ? 3
                            : 999);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    *pci = (nvmlPciInfo_t){0};
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, 0x1a + number_of(device),
             0);
    return NVML_SUCCESS;
}

// The first is STAND_IN_PID, or else the caller's first child. The others are above any real PID.
static nvmlReturn_t list(nvmlDevice_t device, unsigned length, unsigned *count,
                         nvmlProcessInfo_v2_t *processes)
{
    unsigned room = *count, pid = 0;
    char text[64];
    snprintf(text, sizeof text, "/proc/self/task/%d/children", getpid());
    FILE *children = fopen(text, "r");
    const char *first = getenv("STAND_IN_PID");
    if (first || (children && (first = fgets(text, sizeof text, children))))
        pid = strtoul(first, NULL, 10);
    if (children)
        fclose(children);
    *count = length;
    if (room < length)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < length; i++)
        processes[i] = (nvmlProcessInfo_v2_t){
            i ? 5000000 + i : pid, i ? (unsigned long long)NVML_VALUE_NOT_AVAILABLE : 60000 * MEBI};
    return status_of(device);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_v2_t *processes)
{
    return list(device, is("crowded") ? 500 : 2, count, processes);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t device, unsigned *count,
                                                      nvmlProcessInfo_v2_t *processes)
{
    return list(device, 3, count, processes);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = (nvmlDevice_t)&gpus[index];
    return index < 2 ? NVML_SUCCESS : NVML_ERROR_NO_PERMISSION;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = is("none") ? 0 : sizeof gpus;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    snprintf(text, size, "550.54.15");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    *version = 12040;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return is("no-driver") ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void)
{
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t status)
{
    return status == NVML_ERROR_DRIVER_NOT_LOADED ? "Driver Not Loaded"
           : status == NVML_ERROR_GPU_IS_LOST     ? "GPU is lost"
                                                  : "Insufficient Permissions";
}
#endif
