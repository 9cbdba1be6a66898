// The one lock, over translations, routines, regions and parked calls. Translated code runs
// without it, and no handler of the program's runs while it is held.
#pragma once

void engine_lock(void);
void engine_unlock(void);
