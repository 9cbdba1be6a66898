// The machine's figures above the list, and their history.
#pragma once

#include "analyse/overview.h"
#include "analyse/system/rates.h"
#include "base/buffer.h"
#include "present/terminal.h"

#define METER_HISTORY 128
#define BAR_PARTS 4

struct bar_part {
    double share;
    enum style style;
};

struct meter {
    char label[16];
    struct buffer text;
    enum style style;
    bool has_bar;
    struct bar_part bar[BAR_PARTS];
    // The history is drawn up to this, or to its own peak if that is higher. 0 if it has none.
    double least_scale;
    float history[METER_HISTORY]; // the newest is last
    size_t history_count;
};

struct cpu_meter {
    unsigned number;
    double busy;
    struct bar_part bar[BAR_PARTS];
};

struct meters {
    VECTOR_FIELDS(struct meter); // in pairs, for the left and the right of a row
    VECTOR(struct cpu_meter) cpus;
    size_t next;
};

void meters_deinit(struct meters *meters);
// Call it once for each refresh.
void meters_update(struct meters *meters, const struct overview *overview);
// Draws them at the top of the screen, and returns how many rows they took.
int meters_draw(const struct meters *meters);

// What the meters and JSON have in common.
struct machine_rates {
    double cpu;       // the share in use of what the cpuset and the quota allow
    double throttled; // the share of the quota's periods
    bool has_quota;
    struct cpu_shares shares; // of the CPUs that are allowed
    struct traffic disk, network, swap;
    size_t processes, threads, running;
};

struct machine_rates machine_rates_of(const struct overview *overview);
struct cpu_shares machine_cpu_shares(const struct overview *overview, size_t position);
