#include "machine/runtime.h"

#include <fnmatch.h>

#include "base/text.h"

static const struct runtime runtimes[] = {
    {"libjvm.so", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
     .extends_callers = true},
    {"@(node|nodejs|libnode.so*)", "run node with --perf-basic-prof, or --perf-prof for lines too"},
    {"libcoreclr.so", "set DOTNET_PerfMapEnabled=1"},
    {"beam.smp", "run erl with +JPperf true"},
};

static const struct runtime other = {
    .remedy = "have its runtime write /tmp/perf-PID.map or a jitdump file, as for perf"};

const struct runtime *runtime_of(const struct address_space *space)
{
    FOR_EACH (mapping, space)
        for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
            if (fnmatch(runtimes[i].file, path_base_name(mapping->code->path), FNM_EXTMATCH) == 0)
                return &runtimes[i];
    return &other;
}
