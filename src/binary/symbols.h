// The one symbolizer: from an address to functions, files and lines. It loads only what the
// addresses asked about need. Each object is for one thread at a time.
#pragma once

#include "binary/image.h"
#include "profile/profile.h"

struct call {
    const char *function;      // demangled
    const char *function_file; // where it is declared, or NULL
    const char *file;          // or NULL
    uint32_t line;
};

// Its strings last until the next look-up.
struct location {
    VECTOR(struct call) calls; // the real function, then those inlined; empty if it has no name
    uint64_t function_start;   // with no name: the start of its unwind entry, else the address
    const char *module;        // in the kernel: "[ext4]", or NULL for the kernel proper
};

void location_deinit(struct location *location);
// To an address with no name.
void location_reset(struct location *location, uint64_t address);
// Enters the location into the profile's tables.
site_id location_site(const struct location *location, struct profile *profile, module_id module);

struct known_file {
    char *path;
    char build_id[BUILD_ID_TEXT_SIZE];
};

struct debug_search {
    const char *const *directories; // searched before the usual places
    size_t directory_count;
    bool use_debuginfod;
    bool skips_dwarf; // for the real functions alone, which symbol tables name much sooner
    VECTOR(struct known_file) known_files; // more places to look
};

struct symbols;

// Does no work yet. Both arguments must outlive it; `search` may be NULL.
struct symbols *symbols_create(const struct image *image, const struct debug_search *search);
void symbols_destroy(struct symbols *symbols);
DEFINE_DESTROYER(symbols)
// Gives no lines for the C library's functions that start a thread. Often no other of its functions
// is asked about, and inflating its debug file costs more than all the rest.
void symbols_spare_start_up(struct symbols *symbols);
// Damage gives fewer names, never a failure.
void symbols_locate(struct symbols *symbols, uint64_t address, struct location *location);
// The same in two steps, for many addresses: if a file turns out to have been overwritten, what
// was found since the last check is void. The check costs system calls.
void symbols_locate_unchecked(struct symbols *symbols, uint64_t address, struct location *location);
bool symbols_are_stale(struct symbols *symbols);

// The running kernel's.
struct kernel_symbols;

struct kernel_symbols *kernel_symbols_create(void);
void kernel_symbols_destroy(struct kernel_symbols *symbols);
DEFINE_DESTROYER(kernel_symbols)
// False if the kernel hides its addresses from this user.
bool kernel_symbols_locate(struct kernel_symbols *symbols, uint64_t address,
                           struct location *location);
