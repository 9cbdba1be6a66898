// Copies of the pages of a running process's generated code, a bounded number of them. They are
// read again as time passes, since such code changes, and the last ones outlast the process.
#pragma once

#include <sys/types.h>

#include "machine/derive.h"

// So many bytes from any address are given in one piece.
#define LIVE_CODE_WINDOW 32
#define LIVE_CODE_PAGES 256

struct live_code {
    pid_t pid;     // 0 if there is no process to read
    uint64_t time; // a copy that is older than this is renewed before it is used
    struct live_page *pages[LIVE_CODE_PAGES];
};

void live_code_deinit(struct live_code *code);
// Valid until the next call; empty if the address cannot be read.
struct bytes live_code_at(struct live_code *code, uint64_t address);
struct code_reader live_code_reader(struct live_code *code);
