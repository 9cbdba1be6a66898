// What the commands that show source and machine code share: their options.
#pragma once

#include "analyse/annotation.h"
#include "cli/reading.h"

struct annotating_options {
    struct words source_maps, source_directories;
    bool intel;
};

extern const struct command_option annotating_option_table[];

#define ANNOTATING_GROUP(settings, member)                                                         \
    {                                                                                              \
        "Source and machine code", annotating_option_table, offsetof(settings, member)             \
    }

// Both sets of options must outlive the annotator.
MUST_USE struct error *annotating_open(const struct annotating_options *options,
                                       const struct reading_options *reading,
                                       struct annotator **annotator);
