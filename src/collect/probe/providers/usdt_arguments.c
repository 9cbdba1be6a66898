#include "collect/probe/providers/usdt_arguments.h"

#include <inttypes.h>

#include "binary/elf_symbols.h"

static bool add_register(struct buffer *into, const char *name)
{
    static const struct {
        const char *offset, *names;
    } registers[] = {
        {"RAX", " rax eax ax al ah "},   {"RBX", " rbx ebx bx bl bh "},
        {"RCX", " rcx ecx cx cl ch "},   {"RDX", " rdx edx dx dl dh "},
        {"RSI", " rsi esi si sil "},     {"RDI", " rdi edi di dil "},
        {"RBP", " rbp ebp bp bpl "},     {"RSP", " rsp esp sp spl "},
        {"R8", " r8 r8d r8w r8b "},      {"R9", " r9 r9d r9w r9b "},
        {"R10", " r10 r10d r10w r10b "}, {"R11", " r11 r11d r11w r11b "},
        {"R12", " r12 r12d r12w r12b "}, {"R13", " r13 r13d r13w r13b "},
        {"R14", " r14 r14d r14w r14b "}, {"R15", " r15 r15d r15w r15b "},
    };
    AUTO_FREE char *word = string_format(" %s ", name + (*name == '%'));
    for (size_t i = 0; *name == '%' && i < ARRAY_LENGTH(registers); i++) {
        if (strstr(registers[i].names, word)) {
            buffer_format(into, "(__word(__%s) >> %d)", registers[i].offset,
                          strchr(name, 'h') ? 8 : 0);
            return true;
        }
    }
    return false;
}

static bool find_symbol(const struct image *image, const char *name, uint64_t *address)
{
    struct elf_symbols symbols = elf_symbols_of(image, SHT_SYMTAB);
    symbols = symbols.count ? symbols : elf_symbols_of(image, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        Elf64_Sym symbol = elf_symbols_get(&symbols, i);
        *address = symbol.st_value;
        if (symbol.st_shndx != SHN_UNDEF && is_same(elf_symbols_name(&symbols, &symbol), name))
            return true;
    }
    return false;
}

// Terms such as "-8", "counter" and "16+table". A symbol is found from the probe's own place.
static bool add_displacement(struct buffer *into, char *terms, const struct module_file *file,
                             uint64_t address)
{
    buffer_add_string(into, "0");
    for (char *term; (term = strsep(&terms, "+"));) {
        char *end;
        uint64_t value = strtoull(term, &end, 0);
        if (*end && !find_symbol(file->debug_file ?: file->image, term, &value))
            return false;
        buffer_format(into, " + %s%#" PRIx64 "UL", *end ? "__word(__RIP) + " : "",
                      *end ? value - address : value);
    }
    return true;
}

// "DISPLACEMENT(BASE,INDEX,SCALE)", of which any part may be missing.
static bool add_address(struct buffer *into, char *operand, const struct module_file *file,
                        uint64_t address)
{
    bool is_known = add_displacement(into, strsep(&operand, "("), file, address);
    for (int i = 0; i < 2 && operand; i++) {
        const char *name = strsep(&operand, ",)");
        if (*name && !is_same(name, "%rip")) {
            buffer_add_string(into, " + ");
            is_known &= add_register(into, name);
        }
        if (i && operand)
            buffer_format(into, " * %lu", MAX(strtoul(operand, NULL, 10), 1UL));
    }
    return is_known;
}

static bool add_value(struct buffer *into, char *text, const struct module_file *file,
                      uint64_t address)
{
    char *operand;
    long size = strtol(text, &operand, 10), bytes = labs(size);
    if (*operand++ != '@' || bytes > 8 || __builtin_popcountl(bytes) != 1)
        return false;
    AUTO_FREE char *type = string_format("%sint%ld_t", size < 0 ? "" : "u", 8 * bytes);
    buffer_format(into, "(%s)(", type);
    bool is_known;
    if (*operand == '$') {
        is_known = add_displacement(into, operand + 1, file, address);
    } else if (*operand == '%') {
        is_known = add_register(into, operand);
    } else {
        buffer_format(into, "*(%s *)copyin(", type);
        is_known = add_address(into, operand, file, address);
        buffer_format(into, ", %ld)", bytes);
    }
    buffer_add_string(into, ")");
    return is_known;
}

void usdt_define_arguments(struct buffer *into, const char *operands,
                           const struct module_file *file, uint64_t address)
{
    AUTO_FREE char *copy = string_copy(operands);
    unsigned index = 0;
    for (char *rest = *copy ? copy : NULL, *operand; (operand = strsep(&rest, " ")); index++) {
        CLEANUP(buffer_deinit) struct buffer value = {0};
        bool is_known = add_value(&value, operand, file, address);
        buffer_format(into, "arg%u = (int64_t)args[%u]; args.%u = %s;", index, index, index,
                      is_known ? buffer_string(&value)
                               : "__refuse(\"this argument is no integer that sonde can find\")");
    }
}
