#include "cli/annotating.h"

#define FIELD(name) offsetof(struct annotating_options, name)

const struct command_option annotating_option_table[] = {
    {"source-map", 0, "OLD=NEW", OPTION_LIST, FIELD(source_maps),
     "sources that were built in the folder OLD now lie in NEW"},
    {"source-dir", 0, "DIR", OPTION_LIST, FIELD(source_directories),
     "look for sources in DIR, and allow any file in it to be shown"},
    {"intel", 0, NULL, OPTION_FLAG, FIELD(intel), "write instructions in Intel's syntax"},
    {0},
};

struct error *annotating_open(const struct annotating_options *options,
                              const struct reading_options *reading, struct annotator **annotator)
{
    const struct words *maps = &options->source_maps, *directories = &options->source_directories;
    const struct annotation_options chosen = {
        .binary = reading->import.binary,
        .search = {reading->symbol_folders.items, reading->symbol_folders.count,
                   reading->uses_debuginfod},
        .places = {maps->items, maps->count, directories->items, directories->count},
        .syntax = options->intel ? SYNTAX_INTEL : SYNTAX_ATT,
    };
    return annotator_create(&chosen, annotator);
}
