// derive_beside_tables FILE STRIDE: at each instruction of every STRIDEth function, derives the
// unwind rule from the code, and compares it with the compiler's. It prints how many instructions
// there were, how many got a rule, and how many of those rules were wrong.
#include <inttypes.h>
#include <stdio.h>

#include "binary/image.h"
#include "binary/zydis.h"
#include "machine/derive.h"

static struct bytes read_image(const void *image, uint64_t address)
{
    return image_bytes_at(image, address);
}

int main(int count, char **words)
{
    OWNED(image) *image = NULL;
    if (count != 3 || image_open_path(words[1], &image) || zydis_load())
        return 2;
    unsigned long stride = strtoul(words[2], NULL, 10), seen = 0, places = 0, derived = 0,
                  wrong = 0;
    struct cfi_index_entry entry;
    for (uint64_t offset = 0, pc, end; cfi_next_entry(&image->eh_frame, &offset, &entry);) {
        if (seen++ % stride || !cfi_find_function(&image->eh_frame, entry.start, &pc, &end))
            continue;
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        for (; pc < end && zydis_decode(image_bytes_at(image, pc), &instruction, operands);
             pc += instruction.length) {
            struct rule described = rule_from_cfi(&image->eh_frame, pc);
            // Padding is never run, and the tables say anything about it.
            if (described.kind != RULE_DESCRIBED || instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
                continue;
            struct rule rule = derive_rule((struct code_reader){read_image, image}, pc, false);
            places++;
            derived += rule.kind != RULE_NONE;
            if (rule.kind != RULE_NONE && rule.base_register == described.base_register &&
                rule.cfa_offset != described.cfa_offset) {
                wrong++;
                fprintf(stderr, "%#" PRIx64 ": %d, not %d\n", pc, rule.cfa_offset,
                        described.cfa_offset);
            }
        }
    }
    printf("%lu %lu %lu\n", places, derived, wrong);
    return 0;
}
