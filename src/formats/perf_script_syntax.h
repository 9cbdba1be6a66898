// The lines that `perf script` prints. Which fields they have depends on its version and on -F.
#pragma once

#include "formats/slice.h"

// COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [REST]
struct script_heading {
    struct slice thread; // all that comes before the time, for script_parse_thread()
    uint64_t time, period;
    struct slice event;
    struct slice rest; // a tracepoint's payload, or the one frame of a sample with no call chain
};

struct script_thread {
    struct slice name;
    bool has_pid;
    uint32_t pid, tid;
};

// ADDRESS SYMBOL[+OFFSET] [(MODULE)]
struct script_frame {
    uint64_t address;
    struct slice symbol, module;
};

// What `-F +srcline` puts below a frame: FILE:LINE, or MODULE[ADDRESS] where it knows no line.
struct script_source {
    struct slice file;
    uint32_t line;
};

// A heading with a time or an event, which no other line looks like.
bool script_parse_heading(struct slice line, struct script_heading *heading);
// One with neither.
bool script_parse_bare_heading(struct slice line, struct script_heading *heading);
bool script_parse_thread(struct slice text, struct script_thread *thread);
// Whether what follows a heading's event is a frame, and not a tracepoint's payload.
bool script_starts_with_frame(struct slice rest);
bool script_parse_frame(struct slice line, struct script_frame *frame);
bool script_parse_source(struct slice line, struct script_source *source);

enum script_style {
    SCRIPT_NO_HEADINGS,
    SCRIPT_FULL_HEADINGS,
    SCRIPT_BARE_HEADINGS
};

// By the first heading that has a frame in it or below it, or else by most lines being headings.
enum script_style script_survey(struct slice text);
