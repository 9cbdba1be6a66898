#include "formats/format.h"

// The first that recognises a file reads it, so the strict formats come before the loose ones.
// clang-format off
#define FORMATS(X) \
    X(perf_data) \
    X(gmon) \
    X(gperftools_cpu) \
    X(gperftools_heap) \
    X(callgrind) \
    X(chrome_trace) \
    X(pprof) \
    X(perf_script) \
    X(stack_dump) \
    X(folded) \
    X(speedscope) \
    X(firefox) \
    X(csv)
// clang-format on

#define DECLARE(name) extern const struct format name##_format;
#define LIST(name) &name##_format,

FORMATS(DECLARE)

const struct format *const formats[] = {FORMATS(LIST) NULL};
