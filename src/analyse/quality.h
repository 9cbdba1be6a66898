// How far a profile can be trusted.
#pragma once

#include "analyse/weights.h"

struct module_share {
    module_id module;
    double share;
};

// A share of the selected weight, and the modules behind it, largest first.
struct shortfall {
    double share;
    VECTOR(struct module_share) modules;
};

struct loss {
    struct loss_cause {
        string_id name, remedy;
        metric_id metric;
    } cause;
    int64_t amount;
};

struct quality {
    struct shortfall truncated; // by the module in which the unwinding stopped
    struct shortfall unnamed;   // the innermost frame has no symbol
    double unsampled;           // under MARKER_UNSAMPLED
    double lost;                // of all the samples due in the chosen time
    TABLE(struct loss) losses;
};

// Fills a zeroed one.
MUST_USE struct error *quality_assess(struct quality *quality, struct profile *profile,
                                      const struct selection *selection,
                                      const struct weights *weights);
void quality_deinit(struct quality *quality);
