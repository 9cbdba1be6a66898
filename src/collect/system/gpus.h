// Reads NVIDIA's GPUs through NVML, which is loaded here. That may take a second on a machine with
// GPUs, and a reading some milliseconds, so keep both off any thread that must answer quickly.
#pragma once

#include "analyse/system/gpu_figures.h"
#include "base/error.h"

// What to read.
#define GPU_WANT(figure) (UINT64_C(1) << (figure))
#define GPU_WANT_PROCESSES GPU_WANT(GPU_FIGURES)
#define GPU_WANT_ALL UINT64_MAX

struct gpu_reader;

// Fails, and says why, on a machine without the driver.
MUST_USE struct error *gpu_reader_create(struct gpu_reader **reader);
void gpu_reader_destroy(struct gpu_reader *reader);
DEFINE_DESTROYER(gpu_reader)

// The reading is the reader's, and valid until the next. Figures not wanted may be unknown.
const struct gpu_reading *gpu_read(struct gpu_reader *reader, uint64_t wanted);
