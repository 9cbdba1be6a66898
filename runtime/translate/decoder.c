#include "translate/decoder.h"

#include <string.h>

#include "translate/elf_file.h"
#include "translate/memory.h"
#include "translate/thread.h"

#define DECODER_ADDRESS (ARENA_ADDRESS - 64 * MIB)
#define EACH_VECTOR(instruction)                                                                   \
    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" instruction "\n.endr"

struct library {
    uint64_t bias;
    uint64_t tags[DT_NUM];
    const Elf64_Sym *symbols;
    const char *names;
};

static __typeof__(ZydisDecoderDecodeInstruction) *decode_instruction;
static __typeof__(ZydisDecoderDecodeOperands) *decode_operands;
static __typeof__(ZydisMnemonicGetString) *mnemonic_string;
static ZydisDecoder decoder;
static uint8_t vectors[16 * 16], own_tls[64];

static void give_up(void)
{
    fail("Zydis failed");
}

static uint64_t symbol_value(const struct library *library, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx != SHN_UNDEF)
        return library->bias + symbol->st_value;
    const char *name = library->names + symbol->st_name;
    return strcmp(name, "memcpy") == 0   ? (uint64_t)memcpy
           : strcmp(name, "memset") == 0 ? (uint64_t)memset
           : strcmp(name, "strlen") == 0 ? (uint64_t)strlen
                                         : (uint64_t)give_up;
}

static void relocate(const struct library *library, int table_tag, int size_tag)
{
    const Elf64_Rela *entry = (const Elf64_Rela *)(library->bias + library->tags[table_tag]);
    for (size_t count = library->tags[size_tag] / sizeof *entry; count--; entry++)
        *(uint64_t *)(library->bias + entry->r_offset) =
            entry->r_addend +
            (ELF64_R_TYPE(entry->r_info) == R_X86_64_RELATIVE
                 ? library->bias
                 : symbol_value(library, &library->symbols[ELF64_R_SYM(entry->r_info)]));
}

// An even word is an address, and an odd one a bitmap of the 63 places that follow.
static void relocate_packed(const struct library *library)
{
    const uint64_t *word = (const uint64_t *)(library->bias + library->tags[DT_RELR]);
    uint64_t place = 0;
    for (size_t count = library->tags[DT_RELRSZ] / sizeof *word; count--; word++) {
        bool is_bitmap = *word & 1;
        place = is_bitmap ? place : library->bias + *word;
        for (uint64_t bits = is_bitmap ? *word >> 1 : 1; bits; bits &= bits - 1)
            ((uint64_t *)place)[__builtin_ctzl(bits)] += library->bias;
        place += sizeof *word * (is_bitmap ? 63 : 1);
    }
}

static void *find_function(const struct library *library, const char *name)
{
    for (const Elf64_Sym *symbol = library->symbols; (const char *)symbol < library->names;
         symbol++)
        if (strcmp(library->names + symbol->st_name, name) == 0)
            return (void *)symbol_value(library, symbol);
    fail("Zydis lacks ", name);
}

void decoder_load(const char *path)
{
    struct elf_file file;
    elf_load(&file, path, DECODER_ADDRESS);
    struct library library = {file.bias};
    for (const Elf64_Dyn *entry = (void *)(file.bias + elf_segment(&file, PT_DYNAMIC)->p_vaddr);
         entry->d_tag; entry++)
        if (entry->d_tag < DT_NUM)
            library.tags[entry->d_tag] = entry->d_un.d_val;
    library.symbols = (const Elf64_Sym *)(file.bias + library.tags[DT_SYMTAB]);
    library.names = (const char *)(file.bias + library.tags[DT_STRTAB]);
    relocate(&library, DT_RELA, DT_RELASZ);
    relocate(&library, DT_JMPREL, DT_PLTRELSZ);
    relocate_packed(&library);
    decode_instruction = find_function(&library, "ZydisDecoderDecodeInstruction");
    decode_operands = find_function(&library, "ZydisDecoderDecodeOperands");
    mnemonic_string = find_function(&library, "ZydisMnemonicGetString");
    __typeof__(ZydisDecoderInit) *init = find_function(&library, "ZydisDecoderInit");
    decoder_enter();
    init(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    decoder_leave();
}

void decoder_enter(void)
{
    __asm__ volatile(EACH_VECTOR("movups %%xmm\\n, 16*\\n(%0)") : : "r"(vectors) : "memory");
    __asm__ volatile("rdfsbase %0; wrfsbase %1" : "=&r"(this_thread()->fs_base) : "r"(own_tls));
}

void decoder_leave(void)
{
    __asm__ volatile("wrfsbase %0" : : "r"(this_thread()->fs_base));
    __asm__ volatile(EACH_VECTOR("movups 16*\\n(%0), %%xmm\\n") : : "r"(vectors) : "memory");
}

ZyanStatus decoder_decode(struct instruction *instruction, size_t size)
{
    ZydisDecoderContext context;
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    ZyanStatus status = decode_instruction(&decoder, &context, instruction->bytes, size, decoded);
    if (ZYAN_FAILED(status) || !decoded->operand_count)
        return status;
    return decode_operands(&decoder, &context, decoded, instruction->operands,
                           decoded->operand_count);
}

const char *decoder_mnemonic(ZydisMnemonic mnemonic)
{
    return mnemonic_string(mnemonic);
}
