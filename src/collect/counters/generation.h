// Tells CPUs apart where their counters differ in ways that sysfs does not describe.
#pragma once

#include "collect/counters/pmu.h"

enum cpu_generation {
    CPU_OTHER,
    CPU_ICE_LAKE,        // and Tiger Lake and Rocket Lake
    CPU_ALDER_LAKE,      // and Raptor Lake: their E-cores are Gracemont
    CPU_SAPPHIRE_RAPIDS, // to Granite Rapids, and Meteor Lake: P-cores like Alder Lake's
    CPU_ZEN4,
    CPU_ZEN5,
};

enum cpu_generation cpu_generation_of(const struct hardware *hardware);
