// Keeps the time off the CPU cheap for programs that switch very often.
//
// The kernel's reports of a switch and its wake-up cost the program a microsecond or two. Where
// that would distort it, they are turned off, and a roster looks at the threads until they calm
// down.
#pragma once

#include "collect/polling/roster.h"
#include "collect/sample/channels.h"

struct flood {
    struct channels *channels;
    struct off_cpu *off_cpu;
    struct roster roster; // from the first look on
    uint64_t next_look;
    struct tide {
        uint64_t time, cpu_time, switches;
    } window_start;
};

void flood_init(struct flood *flood, struct channels *channels, struct off_cpu *off_cpu);
void flood_deinit(struct flood *flood);

// Before the rings are drained: turns the reports off or on again.
void flood_decide(struct flood *flood, uint64_t now);
// After that. Returns how long the next call may wait.
uint64_t flood_look(struct flood *flood, bool met_new_task);
