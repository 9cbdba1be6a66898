// The views `sonde report --source` and `--asm`, as text and as JSON.
#pragma once

#include "present/listing.h"
#include "present/report.h"

struct annotate_request {
    struct annotator *annotator;
    enum listing_view view;
    const struct report_options *report; // the functions, and how many of them to show
};

// `name` is the input's. Both fail if there is nothing to show, and say why.
MUST_USE struct error *annotate_write_text(struct output *output, const struct study *study,
                                           const struct annotate_request *request,
                                           const char *name);
MUST_USE struct error *annotate_write_json(struct output *output, const struct study *study,
                                           const struct annotate_request *request);
