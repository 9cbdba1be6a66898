// The reports of `sonde gpu`.
#pragma once

#include "base/json.h"
#include "present/gpu/fields.h"

struct gpu_subjects {
    VECTOR_FIELDS(struct gpu_subject);
};

struct gpu_report {
    const struct gpu_reading *reading;
    struct gpu_subjects gpus, processes;
};

struct gpu_query {
    VECTOR(const struct gpu_field *) fields;
    bool is_of_processes, omits_header, omits_units;
};

void gpu_write_tables(struct output *output, const struct gpu_report *report);
// As `nvidia-smi -L`.
void gpu_write_list(struct output *output, const struct gpu_report *report);
void gpu_write_json(struct json *json, const struct gpu_report *report);

// As `nvidia-smi --format=csv`.
void gpu_write_csv_header(struct output *output, const struct gpu_query *query);
void gpu_write_csv(struct output *output, const struct gpu_query *query,
                   const struct gpu_report *report);

static inline const char *gpu_process_type(const struct gpu_process *process)
{
    return !process->draws ? "C" : process->computes ? "C+G" : "G";
}
