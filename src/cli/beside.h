// The files that a collector writes beside its recording.
#pragma once

#include "cli/recording.h"
#include "present/page/page.h"

typedef struct error *view_writer(struct page_source source, struct output *output);

// A picture and the page, named after the recording. A picture may decline with ENODATA.
struct views_beside {
    const char *extension, *description; // of the picture
    view_writer *write_picture;
    bool is_quiet;
};

MUST_USE struct error *views_write_beside(struct views_beside views, struct profile *profile,
                                          const char *recording);
