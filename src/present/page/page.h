// The web page of a profile: web/viewer/, with the profile's data inside it.
#pragma once

#include "analyse/annotation.h"
#include "analyse/difference.h"
#include "base/output.h"

#define PAGE_USUAL_DETAIL ((size_t)1 << 20)

struct page_source {
    struct profile *profile;
    const char *name;                  // of its file: the title if it names no command
    const struct selection *selection; // NULL for everything, by the default metric
};

struct page_options {
    // About the most samples that the page holds one by one; 0 for PAGE_USUAL_DETAIL. More are
    // added up in slices of time. Stacks, spans and series are bounded in proportion.
    size_t detail;
    struct annotator *annotator; // for source text and machine code; NULL leaves them out
    bool is_served;              // the page may ask present/page/server.h for what it lacks
    enum {
        PAGE_NOT_LIVE,
        PAGE_FOLLOWING, // it has the last seconds of a recording that grows, and asks for the next
        PAGE_SNAPSHOT,  // it has all of such a recording so far
    } live;
};

// These add a whole HTML file to the output, which the caller finishes. They may add rows to a
// profile's tables.
MUST_USE struct error *page_write(struct output *output, struct page_source source,
                                  struct page_options options);
MUST_USE struct error *page_write_difference(struct output *output,
                                             const struct difference *difference,
                                             const char *before_name, const char *after_name);
