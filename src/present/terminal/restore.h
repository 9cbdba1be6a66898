// Puts a terminal back as it was when sonde ends unexpectedly.
#pragma once

// Remembers the terminal's modes, and guards each fatal signal that has no handler.
void restore_arm(int fd);
// Adds to what is written to the terminal at such an end.
void restore_add(const char *sequence);
void restore_disarm(void);
