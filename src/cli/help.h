// The text of --help.
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

void help_overview(struct buffer *into);
void help_command(struct buffer *into, const struct command *command);
