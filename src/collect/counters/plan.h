// The events that `sonde stat` chooses by itself.
#pragma once

#include "collect/counters/events.h"

// perf's default events.
MUST_USE struct error *plan_defaults(struct event_list *list, bool counts_cpus);
// Caches and TLBs, in up to three levels of detail.
MUST_USE struct error *plan_details(struct event_list *list, size_t level);
// The top-down events of each core type, a cache's miss rate and, if the memory controllers have
// counters, their traffic.
MUST_USE struct error *plan_topdown(struct event_list *list);

// Adds events whose groups only serve their ratios, and so may be split if they do not fit.
MUST_USE struct error *plan_add(struct event_list *list, const char *text);
