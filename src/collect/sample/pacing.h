// Keeps the stacks taken at context switches and wake-ups to about a thousand a second on a CPU.
//
// The kernel's own frequency mode will not do: after one short burst it passes over dozens of
// events, however far apart they are. Here a quiet program gets a stack at every one.
#pragma once

#include "collect/sample/channels.h"

struct pacing {
    VECTOR(uint32_t) switches; // by CPU, in this window
    uint64_t window_start;
    uint64_t skipped; // events between two stacks
};

void pacing_deinit(struct pacing *pacing);

static inline void pacing_count_switch(struct pacing *pacing, int cpu)
{
    vector_extend(&pacing->switches, cpu + 1);
    pacing->switches.items[cpu]++;
}

// Sets the period of the channels that are paced.
void pacing_adjust(struct pacing *pacing, const struct channels *channels, uint64_t now);
