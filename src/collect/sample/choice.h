// Picks the best way of sampling that this machine permits.
#pragma once

#include "collect/sample/sampler.h"

MUST_USE struct error *sampler_choose(const struct sampling *sampling,
                                      const struct sampler_methods **methods);
