// The conclusions that an expert would draw from a recording. docs/findings.md has the rules.
#pragma once

#include "analyse/study.h"

enum exhibit_kind {
    EXHIBIT_TIME, // ns
    EXHIBIT_BYTES,
    EXHIBIT_SHARE, // from 0 to 1
    EXHIBIT_COUNT,
    EXHIBIT_TEXT,
    EXHIBIT_FUNCTION, // the finding's
};

// One measured thing.
struct exhibit {
    const char *name;
    enum exhibit_kind kind;
    double value;
    const char *text; // not escaped; it lives as long as the profile
};

#define EXHIBIT_MARK "{}"

struct finding {
    const char *id;
    double importance;
    struct buffer evidence; // a sentence, with EXHIBIT_MARK in the place of each exhibit
    VECTOR(struct exhibit) exhibits;
    function_id function; // the one responsible, or 0
    struct buffer next;   // a command line for a POSIX shell
};

struct findings {
    VECTOR_FIELDS(struct finding); // the most important first
};

// They are of a whole recording, so there are none if the study's selection is narrowed.
MUST_USE struct error *findings_draw(struct findings *findings, const struct study *study);
void findings_deinit(struct findings *findings);
