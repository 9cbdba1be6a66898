#include "formats/format.h"

#define FORMATS(X)                                                                                 \
    X(perf_data)                                                                                   \
    X(gperftools_cpu) X(gperftools_heap) X(callgrind) X(chrome_trace) X(pprof) X(perf_script)      \
        X(stack_dump) X(folded) X(speedscope) X(firefox) X(csv)

#define DECLARE(name) extern const struct format name##_format __attribute__((weak));
#define LIST(name) &name##_format,

FORMATS(DECLARE)

const struct format *formats[] = {FORMATS(LIST) NULL};

// Leaves out those that are not built.
__attribute__((constructor)) static void close_gaps(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
        const struct format *entry = TAKE(formats[i]);
        if (entry)
            formats[kept++] = entry;
    }
}
