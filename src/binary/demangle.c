#include "binary/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"

// Past these a name stays mangled. libiberty keeps its tree on the stack, and a few hundred bytes
// of back references can spell gigabytes.
#define MANGLED_MAX_LENGTH (8 * KIB)
#define DEMANGLED_MAX_LENGTH (64 * KIB)

static bool is_piece_suffix(const char *word, size_t length)
{
    static const char *const suffixes[] = {"cold",        "constprop", "isra",     "llvm",
                                           "localalias",  "part",      "lto_priv", "__part",
                                           "specialized", "__uniq"};
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++)
        if (strlen(suffixes[i]) == length && memcmp(suffixes[i], word, length) == 0)
            return true;
    return false;
}

size_t symbol_stem_length(const char *symbol)
{
    size_t stem = strcspn(symbol, "@");
    const char *end = symbol + stem, *dot;
    for (; (dot = memrchr(symbol, '.', end - symbol)) && dot != symbol; end = dot) {
        size_t length = end - (dot + 1);
        if (is_piece_suffix(dot + 1, length))
            stem = dot - symbol;
        else if (strspn(dot + 1, "0123456789") < length)
            break;
    }
    return stem ? stem : strlen(symbol);
}

struct printing {
    struct buffer *into;
    jmp_buf too_long;
};

static void print_piece(const char *text, size_t length, void *context)
{
    struct printing *printing = context;
    if (printing->into->count + length > DEMANGLED_MAX_LENGTH)
        longjmp(printing->too_long, 1);
    buffer_add(printing->into, text, length);
}

static bool print_demangled(const char *symbol, struct buffer *name)
{
    struct printing printing = {.into = name};
    if (setjmp(printing.too_long))
        return false;
    // Rust's first scheme is also valid C++; its demangler takes only names that end in a hash.
    if (rust_demangle_callback(symbol, 0, print_piece, &printing))
        return true;
    name->count = 0;
    return cplus_demangle_v3_callback(
        symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT, print_piece,
        &printing);
}

bool is_mangled(const char *symbol)
{
    return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
}

const char *demangle(const char *symbol, struct buffer *name)
{
    size_t length = symbol_stem_length(symbol);
    name->count = 0;
    if (is_mangled(symbol) && length < MANGLED_MAX_LENGTH) {
        char stem[MANGLED_MAX_LENGTH];
        *(char *)mempcpy(stem, symbol, length) = '\0';
        if (print_demangled(stem, name) && name->count)
            return buffer_string(name);
    }
    name->count = 0;
    buffer_add(name, symbol, length);
    return buffer_string(name);
}

void demangler_deinit(struct demangler *demangler)
{
    id_map_deinit(&demangler->names);
    arena_deinit(&demangler->storage);
    buffer_deinit(&demangler->scratch);
}

const char *demangler_name(struct demangler *demangler, const char *symbol)
{
    char *name = id_map_get(&demangler->names, (uintptr_t)symbol);
    if (!name) {
        const char *text = demangle(symbol, &demangler->scratch);
        name = arena_copy_text(&demangler->storage, text, demangler->scratch.count);
        id_map_put(&demangler->names, (uintptr_t)symbol, name);
    }
    return name;
}
