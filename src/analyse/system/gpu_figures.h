// The figures of NVIDIA's GPUs at one moment. A number may be FIGURE_UNKNOWN; unknown text is "".
#pragma once

#include "analyse/system/figure.h"
#include "base/vector.h"

enum gpu_figure {
    GPU_BUSY,        // % of the time with any kernel running
    GPU_MEMORY_BUSY, // % of the time with any access to memory
    GPU_MEMORY_TOTAL,
    GPU_MEMORY_RESERVED,
    GPU_MEMORY_FREE,
    GPU_MEMORY_USED, // bytes, like the three above
    GPU_TEMPERATURE, // °C
    GPU_POWER,       // mW
    GPU_POWER_LIMIT, // mW, as it is set
    GPU_POWER_CAP,   // mW, as it is enforced
    GPU_FAN,         // %
    GPU_GRAPHICS_CLOCK,
    GPU_SM_CLOCK,
    GPU_MEMORY_CLOCK,
    GPU_MAX_GRAPHICS_CLOCK,
    GPU_MAX_SM_CLOCK,
    GPU_MAX_MEMORY_CLOCK, // MHz, like the five above
    GPU_PERFORMANCE_STATE,
    GPU_CLOCK_REASONS, // enum gpu_clock_reason
    GPU_PERSISTENCE_MODE,
    GPU_DISPLAY_ACTIVE,
    GPU_COMPUTE_MODE,
    GPU_MIG_MODE,
    GPU_ECC_ERRORS, // uncorrected, since the driver was loaded
    GPU_LINK_GENERATION,
    GPU_MAX_LINK_GENERATION,
    GPU_LINK_WIDTH,
    GPU_MAX_LINK_WIDTH,
    GPU_COMPUTE_CAPABILITY, // 90 is 9.0
    GPU_FIGURES,
};

// Why the clocks are below their maximum.
enum gpu_clock_reason {
    GPU_REASON_IDLE = 0x1,
    GPU_REASON_CLOCK_SETTING = 0x2,
    GPU_REASON_POWER_CAP = 0x4,
    GPU_REASON_HARDWARE_SLOWDOWN = 0x8,
    GPU_REASON_SYNC_BOOST = 0x10,
    GPU_REASON_SOFTWARE_THERMAL = 0x20,
    GPU_REASON_HARDWARE_THERMAL = 0x40,
    GPU_REASON_POWER_BRAKE = 0x80,
};

// Those that hold back a GPU that has work.
#define GPU_THROTTLING_REASONS                                                                     \
    (GPU_REASON_POWER_CAP | GPU_REASON_HARDWARE_SLOWDOWN | GPU_REASON_SOFTWARE_THERMAL |           \
     GPU_REASON_HARDWARE_THERMAL | GPU_REASON_POWER_BRAKE)
#define GPU_HOT 85 // °C

struct gpu_process {
    int pid; // in a container, it may be the host's number
    bool computes, draws;
    uint64_t memory;
};

#define GPU_TEXT_SIZE 96

struct gpu_figures {
    unsigned index;
    char name[GPU_TEXT_SIZE], uuid[GPU_TEXT_SIZE], bus_id[GPU_TEXT_SIZE];
    char serial[GPU_TEXT_SIZE], vbios_version[GPU_TEXT_SIZE];
    const char *fault; // why it does not answer, or NULL
    uint64_t values[GPU_FIGURES];
    bool knows_processes;
    VECTOR(struct gpu_process) processes;
};

struct gpu_reading {
    char driver_version[GPU_TEXT_SIZE];
    uint64_t cuda_version; // the newest that the driver can run; 12040 is 12.4
    VECTOR(struct gpu_figures) gpus;
};
