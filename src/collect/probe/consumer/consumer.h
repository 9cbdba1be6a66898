// Reads the programs' records, and does what their actions ask.
#pragma once

#include "base/output.h"
#include "collect/probe/consumer/harvest.h"
#include "collect/probe/consumer/printing.h"
#include "collect/probe/consumer/ring.h"

struct consumer {
    struct maps *maps;
    struct output *output;
    struct record_ring records, spare_records;
    struct stacks *stacks;
    struct saving *saving;
    struct harvest harvest;
    struct printer printer;
    VECTOR(struct value) values;
    struct buffer probe_name;
    bool has_heading;
    bool has_stopped; // so the aggregations are at rest
    unsigned flow_depth;
    uint64_t told_losses[LOSS_KINDS], next_telling;
};

struct consumer_options {
    pid_t target;          // or 0
    const char *save_path; // or NULL
    const char *title;     // of that recording
};

// Call consumer_deinit() even if it fails.
MUST_USE struct error *consumer_init(struct consumer *consumer, struct maps *maps,
                                     struct output *output, struct consumer_options options);
void consumer_deinit(struct consumer *consumer);

// Takes the records that are there. Returns what share of the buffer they filled.
double consumer_drain(struct consumer *consumer);
// When no probe but END can fire any more.
void consumer_stop(struct consumer *consumer);
// After END: prints the aggregations that the script has not, and all losses.
MUST_USE struct error *consumer_finish(struct consumer *consumer);
