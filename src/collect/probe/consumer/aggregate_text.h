// printa(): tables and distributions.
#pragma once

#include "collect/probe/consumer/aggregate.h"
#include "collect/probe/consumer/printing.h"

// Side by side. With an empty format, in dtrace's default layout.
void print_aggregates(const struct printer *printer, struct format format,
                      struct aggregate *const *aggregates, size_t count);
