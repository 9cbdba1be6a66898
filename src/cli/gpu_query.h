// Reads the lists in the arguments of `sonde gpu`, by nvidia-smi's rules.
#pragma once

#include "collect/procfs.h"
#include "present/gpu/gpu.h"

// `fields` is like "name,memory.used", and `format`, which may be NULL, like "csv,noheader".
// Set `is_of_processes` first.
MUST_USE struct error *gpu_query_parse(struct gpu_query *query, const char *fields,
                                       const char *format);
// What gpu_read() has to read for it.
uint64_t gpu_query_wants(const struct gpu_query *query);

// Adds the indices of the GPUs that are named by index, UUID, serial number or bus. NULL names all.
MUST_USE struct error *gpu_choose(const struct gpu_reading *reading, const char *names,
                                  struct numbers *indices);
