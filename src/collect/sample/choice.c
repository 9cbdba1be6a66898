#include "collect/sample/choice.h"

#include "collect/sample/perf_sampler.h"

struct error *sampler_choose(const struct sampling *sampling,
                             const struct sampler_methods **methods)
{
    *methods = &perf_sampler_methods;
    return NULL;
}
