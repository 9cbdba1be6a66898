// Man pages, in roff, from the same tables as --help.
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

void man_page_overview(struct buffer *into);
void man_page_command(struct buffer *into, const struct command *command);
