// What `collapse` and `flame` share: they are filters, and take stackcollapse-perf.pl's flags.
#pragma once

#include "analyse/fold_tree.h"
#include "cli/reading.h"

struct folding_options {
    struct reading_options reading;
    struct fold_naming naming;
    bool marks_all, has_context;
    const char *event;
    bool keeps_idle_apart; // unless the input is text, which the Perl scripts would draw whole
};

extern const struct command_option folding_naming_options[];

#define FOLDING_GROUPS(settings, member)                                                           \
    {"Names, as in stackcollapse-perf.pl", folding_naming_options, offsetof(settings, member)},    \
        READING_GROUPS_WITHOUT_PERF(settings, member.reading)

struct folding {
    struct reading reading;
    struct weights weights;
    struct fold_source source;
};

// Several files are added up. With none, it reads standard input if that is a pipe or a file.
MUST_USE struct error *folding_open(struct folding *folding, const struct folding_options *options,
                                    const struct invocation *invocation);
void folding_deinit(struct folding *folding);
