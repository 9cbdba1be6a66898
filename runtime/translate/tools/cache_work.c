#include "translate/tools/cache_work.h"

// clang-format off
#define CASE(name) case ZYDIS_MNEMONIC_##name:
// Each takes a suffix: SS, SD, PS or PD.
#define IN_SSE_AND_AVX(suffix) \
    CASE(ADD##suffix) CASE(SUB##suffix) CASE(MUL##suffix) CASE(DIV##suffix) CASE(SQRT##suffix) \
    CASE(MIN##suffix) CASE(MAX##suffix) IN_AVX(suffix) CASE(VRCP14##suffix) CASE(VRSQRT14##suffix)
// These also take SH and PH.
#define IN_AVX(suffix) \
    CASE(VADD##suffix) CASE(VSUB##suffix) CASE(VMUL##suffix) CASE(VDIV##suffix) \
    CASE(VSQRT##suffix) CASE(VMIN##suffix) CASE(VMAX##suffix)
#define ESTIMATES(suffix) CASE(VRCP##suffix) CASE(VRSQRT##suffix)
#define EITHER_ENCODING(name) CASE(name) CASE(V##name)
#define ORDERS(name, suffix) CASE(name##132##suffix) CASE(name##213##suffix) CASE(name##231##suffix)
#define FUSED(suffix) \
    ORDERS(VFMADD, suffix) ORDERS(VFMSUB, suffix) ORDERS(VFNMADD, suffix) ORDERS(VFNMSUB, suffix)
#define FUSED_OF_FOUR(suffix) \
    CASE(VFMADD##suffix) CASE(VFMSUB##suffix) CASE(VFNMADD##suffix) CASE(VFNMSUB##suffix)
#define X87(name) CASE(F##name) CASE(F##name##P) CASE(FI##name)
// clang-format on

// As Intel's counters have it: minima, maxima and estimates count, and comparisons, conversions
// and changes of sign do not.
static struct arithmetic arithmetic_of(const struct instruction *instruction)
{
    const ZydisDecodedOperand *result = &instruction->operands[0];
    uint8_t lanes = result->element_count;
    bool is_single = result->element_size < 64;
    // clang-format off
    switch (instruction->decoded.mnemonic) {
    X87(ADD) X87(SUB) X87(SUBR) X87(MUL) X87(DIV) X87(DIVR) CASE(FSQRT)
        return (struct arithmetic){1, 1, false};
    IN_SSE_AND_AVX(SS) IN_SSE_AND_AVX(SD) IN_AVX(SH)
    ESTIMATES(SS) ESTIMATES(SH) CASE(RCPSS) CASE(RSQRTSS)
        return (struct arithmetic){1, 1, is_single};
    FUSED(SS) FUSED(SD) FUSED(SH) FUSED_OF_FOUR(SS) FUSED_OF_FOUR(SD)
        return (struct arithmetic){1, 2, is_single};
    IN_SSE_AND_AVX(PS) IN_SSE_AND_AVX(PD) IN_AVX(PH)
    ESTIMATES(PS) ESTIMATES(PH) CASE(RCPPS) CASE(RSQRTPS)
    EITHER_ENCODING(ADDSUBPS) EITHER_ENCODING(HADDPS) EITHER_ENCODING(HSUBPS)
    EITHER_ENCODING(ADDSUBPD) EITHER_ENCODING(HADDPD) EITHER_ENCODING(HSUBPD)
        return (struct arithmetic){lanes, 1, is_single};
    EITHER_ENCODING(DPPS) EITHER_ENCODING(DPPD)
        return (struct arithmetic){lanes, 2, is_single};
    CASE(VDPBF16PS) CASE(VFMADDCPH) CASE(VFCMADDCPH)
        return (struct arithmetic){lanes, 4, true};
    default: ;
        ZydisInstructionCategory category = instruction->decoded.meta.category;
        bool is_fused = category == ZYDIS_CATEGORY_VFMA || category == ZYDIS_CATEGORY_FMA4;
        return is_fused ? (struct arithmetic){lanes, 2, is_single} : (struct arithmetic){0};
    }
    // clang-format on
}

enum block_ending ending_of(const struct instruction *instruction)
{
    switch (instruction->decoded.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return ENDING_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_CALL:
        return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? ENDING_CERTAIN
                                                                             : ENDING_INDIRECT;
    default:
        return ENDING_CERTAIN;
    }
}

static bool only_names_memory(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

// Others, such as permutations and broadcasts, read all of it whatever the mask.
static bool masks_memory(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E4:
    case ZYDIS_EXCEPTION_CLASS_E5:
    case ZYDIS_EXCEPTION_CLASS_E6:
    case ZYDIS_EXCEPTION_CLASS_E10:
    case ZYDIS_EXCEPTION_CLASS_E11:
        return decoded->avx.broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID;
    default:
        return false;
    }
}

static bool has_wide_indices(ZydisMnemonic mnemonic)
{
    // clang-format off
    switch (mnemonic) {
    CASE(VGATHERQPS) CASE(VGATHERQPD) CASE(VPGATHERQD) CASE(VPGATHERQQ)
    CASE(VSCATTERQPS) CASE(VSCATTERQPD) CASE(VPSCATTERQD) CASE(VPSCATTERQQ)
        return true;
    default:
        return false;
    }
    // clang-format on
}

static bool has_sign_mask(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
           mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ;
}

static void vary(struct work *work, enum varying_form form, const ZydisDecodedOperand *memory)
{
    work->varies = true;
    work->shape.form = form;
    work->shape.lanes = memory->element_count;
    work->shape.flags |= memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? VARYING_WRITES : 0;
    work->memory = memory;
    work->element_size = MAX(memory->element_size / 8, 1);
}

static void mask_by_signs(struct work *work, const ZydisDecodedOperand *vector)
{
    work->mask = vector->reg.value;
    work->shape.flags |= VARYING_SIGN_MASK;
}

static void add_memory(struct work *work, const struct instruction *instruction,
                       const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    ZydisInstructionCategory category = decoded->meta.category;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        vary(work, VARYING_SCATTERED, operand);
        unsigned index_size = has_wide_indices(decoded->mnemonic) ? 8 : 4;
        work->shape.flags |= index_size == 8 ? VARYING_WIDE_INDICES : 0;
        work->shape.lanes = decoded->avx.vector_length / 8 / MAX(index_size, work->element_size);
        work->shape.scale = operand->mem.scale;
        if (category == ZYDIS_CATEGORY_AVX2GATHER)
            mask_by_signs(work, &instruction->operands[2]);
    } else if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM) {
        return;
    } else if (category == ZYDIS_CATEGORY_STRINGOP &&
               decoded->attributes &
                   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
        vary(work, VARYING_STRING, operand);
    } else if (has_sign_mask(decoded->mnemonic)) {
        vary(work, VARYING_ELEMENTS, operand);
        mask_by_signs(work, &instruction->operands[1]);
    } else if (work->mask && masks_memory(decoded)) {
        bool is_packed = category == ZYDIS_CATEGORY_COMPRESS || category == ZYDIS_CATEGORY_EXPAND;
        vary(work, is_packed ? VARYING_PACKED : VARYING_ELEMENTS, operand);
    } else if (operand->size >= 8 && work->access_count < ARRAY_LENGTH(work->accesses)) {
        work->accesses[work->access_count++] = (struct steady_access){
            operand, operand->size / 8, operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE};
    }
}

struct work work_of(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    struct work work = {arithmetic_of(instruction), .element_size = 1};
    if (decoded->avx.mask.reg > ZYDIS_REGISTER_K0)
        work.mask = decoded->avx.mask.reg;
    for (unsigned i = 0; i < decoded->operand_count && !only_names_memory(decoded); i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(&work, instruction, &instruction->operands[i]);
    if (work.mask && work.arithmetic.lanes) {
        work.varies = true;
        work.shape.lanes = work.arithmetic.lanes;
        work.shape.flops_per_lane = work.arithmetic.flops_per_lane;
        work.shape.flags |= work.arithmetic.is_single ? VARYING_SINGLE : 0;
        work.arithmetic = (struct arithmetic){0};
    }
    return work;
}
