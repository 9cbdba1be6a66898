// Adds the series of analyse/system/series.h to a recording, from a thread of its own.
#pragma once

#include "collect/sample/sampler.h"

struct series_recorder;

// Once the sampler is attached. Nothing is read at first, so a brief command pays nothing. None of
// these is called under the profile's lock.
MUST_USE struct error *series_recorder_create(const struct sampling *sampling,
                                              struct series_recorder **recorder);
// Returns when the last points are stored.
void series_recorder_finish(struct series_recorder *recorder);
void series_recorder_destroy(struct series_recorder *recorder);
