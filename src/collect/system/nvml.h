// The little of NVIDIA's management library that sonde uses, declared here so that building needs
// none of NVIDIA's files. tests/programs/nvml_stand_in.c holds it against their header.
#pragma once

#include <stdint.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"

struct nvmlDevice_st;
typedef struct nvmlDevice_st *nvml_device;

// What every function returns.
enum nvml_status {
    NVML_OK = 0,
    NVML_TOO_SMALL = 7,
    NVML_NO_SUCH_FUNCTION = 13,
    NVML_GPU_LOST = 15,
};

// Arguments that say which of several figures is wanted.
enum {
    NVML_OF_GRAPHICS = 0,
    NVML_OF_SM = 1,
    NVML_OF_MEMORY = 2,
    NVML_OF_DIE = 0,
    NVML_UNCORRECTED = 1,
    NVML_SINCE_LOADING = 0,
};

#define NVML_NO_PERFORMANCE_STATE 32

struct nvml_utilization {
    unsigned gpu, memory;
};

// Here `used` includes what the driver reserves.
struct nvml_memory_v1 {
    uint64_t total, free, used;
};

struct nvml_memory {
    unsigned version;
    uint64_t total, reserved, free, used;
};

#define NVML_MEMORY_VERSION (sizeof(struct nvml_memory) | 2 << 24)

struct nvml_pci {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct nvml_process {
    unsigned pid;
    uint64_t memory; // all ones if it is unknown
    unsigned gpu_instance, compute_instance;
};
