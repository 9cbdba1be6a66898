// The part of a profile that the browser shows, and the way back out of it.
#pragma once

#include "analyse/tally.h"

struct zoom {
    struct zoom *outer; // NULL for the widest
    char *label;
    struct selection selection;
    struct study study;
};

// The widest: a copy of the study's selection.
MUST_USE struct error *zoom_create(const struct study *study, struct zoom **zoom);
// With those outside it.
void zoom_destroy(struct zoom *zoom);

// To the key's thread, else to the stacks through its function, else to the samples that stop in
// its module. After a failure, as when nothing would be left, `*zoom` is as it was.
MUST_USE struct error *zoom_in(struct zoom **zoom, struct tally_key key, const char *label);
// False at the widest. The metric stays.
bool zoom_out(struct zoom **zoom);

// To the next that any selected sample has. The study is made anew.
MUST_USE struct error *zoom_next_metric(struct zoom *zoom);
