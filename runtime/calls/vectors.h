// A hook may run while vector registers hold arguments. The runtime is built not to use them, but
// the C library does, so whatever may call into it goes through here.
#pragma once

void call_keeping_vectors(void (*function)(void *context), void *context);
