// The properties that say what a sampling observed, and when. Call these under the profile's lock.
#pragma once

#include "collect/sample/sampler.h"

void sampling_describe_start(const struct sampling *sampling);
// After the sampler has finished.
void sampling_describe_end(const struct sampling *sampling);
