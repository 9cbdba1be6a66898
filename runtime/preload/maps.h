// Tells the recorder where the process has its code. The recorder could look for itself, but by
// then a library may be unloaded or the process gone. All of it is safe in a signal handler.
#pragma once

#include "base/compiler.h"

// Each read gives whole lines if it has the room for a page.
#define MAPS_LEAST_ROOM (8 * KIB)

struct maps_reader;

// Stores the next whole lines of /proc/PID/maps, as many as fit, and returns their size.
size_t maps_read_lines(struct maps_reader *reader, void *into, size_t capacity);

// Finds room, calls maps_read_lines() and hands the lines over. False if there is no room.
typedef bool maps_sender(struct maps_reader *reader, void *context);

// Calls back until all lines are sent. False if the sender gave up.
bool maps_send(maps_sender *send, void *context);

// Loading a library counts as a change by itself.
void maps_mark_changed(void);
void maps_send_if_changed(maps_sender *send, void *context);
