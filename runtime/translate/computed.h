// Jumps and calls whose target is computed. Each has a chain of checks, one for each target that
// it has had, and past a few targets a hash table of such chains. A check that succeeds goes on as
// a direct jump or call would.
#pragma once

#include "translate/emit.h"
#include "translate/thread.h"

struct computed_site;

void emit_computed(struct translation *translation, bool is_call);
// No check matched the thread's `pc`. Moves its path, and adds a check. It needs the engine's lock.
void computed_miss(struct thread *thread, struct computed_site *site);
