// What `sonde doctor` prints.
#pragma once

#include "analyse/checkup.h"
#include "base/output.h"

void doctor_write_text(struct output *output, const struct checkup *checkup);
void doctor_write_json(struct output *output, const struct checkup *checkup);
