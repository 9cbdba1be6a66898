// `sonde report --tui`: an interactive browser of a profile.
#pragma once

#include "analyse/annotation.h"
#include "present/report.h"

// Returns when the user quits. The study is the widest view; `name` is the input's.
MUST_USE struct error *browser_run(const struct study *study, struct annotator *annotator,
                                   const struct report_options *options, const char *name);
