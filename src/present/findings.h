// Findings as text and as JSON.
#pragma once

#include "analyse/findings/findings.h"
#include "base/json.h"

// Writes nothing if there are none. The first is always whole; those that would take the text past
// `most_lines` are only named.
void findings_write_text(struct output *output, const struct profile *profile,
                         const struct findings *findings, size_t most_lines);
// Adds the member `findings` to an open object.
void findings_write_json(struct json *json, const struct profile *profile,
                         const struct findings *findings);
