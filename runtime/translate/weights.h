// Counts the runs of a block, which stand for all that tools have said its instructions weigh.
#pragma once

#include "translate/tool.h"

// After the tools have studied it. NULL if it weighs nothing.
const struct weights_record *weights_finish(struct translation *translation);
// The instruction before which counting costs least.
const struct instruction *cheapest_place_to_count(const struct translation *translation);
void emit_count(struct translation *translation, const struct weights_record *weights);

// Puts the counts right for a block that was left at this place in its code.
void weights_abandon(struct thread *thread, const struct block *block, const struct mark *mark,
                     uint64_t code);
