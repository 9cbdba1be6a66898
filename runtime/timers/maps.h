// Tells the recorder where the process has its code. The recorder could look for itself, but by
// then a library may be unloaded or the process gone.
#pragma once

void maps_mark_changed(void);
// Before a sample. It is safe in a signal handler.
void maps_send_if_changed(int pid, int tid);
