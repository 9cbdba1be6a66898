// Putting a profile into a packet, a part at a time. web/viewer/data/recording.js reads the result.
#pragma once

#include "analyse/study.h"
#include "present/page/packet.h"
#include "present/page/page.h"
#include "present/page/stacks.h"

struct omission {
    char *text;
    const char *remedy;
};

struct packing {
    struct packet *packet;
    struct profile *profile;
    const struct selection *selection;
    struct study study;
    size_t detail;
    uint64_t origin;          // the page counts time from here
    struct time_range window; // what is selected; `end` is exclusive
    bool is_abridged;         // a shorter range of time would show more
    bool is_served;
    VECTOR(struct omission) omissions;
};

// `part` is a range of the page's time, or NULL for all of it.
MUST_USE struct error *pack_profile(struct packet *packet, struct page_source source,
                                    struct page_options options, const struct time_range *part);

// Only the spans, in as much detail as a screen can show of that range of the page's time.
MUST_USE struct error *pack_spans_of_window(struct packet *packet, struct page_source source,
                                            struct page_options options, struct time_range window);

// Goes into the packet of the later profile.
void pack_difference(struct packet *packet, const struct difference *difference);

void pack_annotation(struct packet *packet, const char *key, struct annotator *annotator,
                     const struct study *study, function_id function);

// Tells the reader what the page leaves out.
void packing_omit(struct packing *packing, const char *remedy, const char *format, ...) PRINTF(3);
// "key=value, ..." of all but the stacks.
void packing_describe(struct buffer *into, const struct profile *profile, attribute_id list);
void packing_describe_one(struct buffer *into, const struct profile *profile,
                          const struct attribute *attribute);

#define REMEDY_SERVE "select a shorter range under `sonde view`, or raise --detail"

// The parts.
MUST_USE struct error *pack_report(struct packing *packing, const char *name);
MUST_USE struct error *pack_samples(struct packing *packing); // with arcs and stacks
void pack_arcs(struct packing *packing, struct page_stacks *stacks);
void pack_tables(struct packing *packing); // after pack_samples()
MUST_USE struct error *pack_spans(struct packing *packing);
MUST_USE struct error *pack_links(struct packing *packing);
MUST_USE struct error *pack_series(struct packing *packing);
MUST_USE struct error *pack_histograms(struct packing *packing);
MUST_USE struct error *pack_faults(struct packing *packing);
void pack_annotations(struct packing *packing, struct annotator *annotator);
