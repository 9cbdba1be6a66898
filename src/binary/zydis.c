#include "binary/zydis.h"

struct zydis_functions zydis;
static ZydisDecoder decoder;

struct error *zydis_load(void)
{
    static const char *const names[] = {ZYDIS_FUNCTIONS(LIBRARY_NAME_) NULL};
    static bool is_loaded;
    if (is_loaded)
        return NULL;
    TRY(library_load(SONDE_ZYDIS_LIBRARY, "of Zydis 4", names, &zydis));
    zydis.ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    is_loaded = true;
    return NULL;
}

bool zydis_decode(struct bytes code, ZydisDecodedInstruction *instruction,
                  ZydisDecodedOperand *operands)
{
    return code.size && ZYAN_SUCCESS(zydis.ZydisDecoderDecodeFull(&decoder, code.data, code.size,
                                                                  instruction, operands));
}
