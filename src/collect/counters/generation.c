#include "collect/counters/generation.h"

#include "base/file.h"

#define VENDOR_INTEL 0
#define VENDOR_AMD 2

static enum cpu_generation intel_generation(unsigned long model)
{
    static const uint8_t generations[UINT8_MAX + 1] = {
        [0x6a] = CPU_ICE_LAKE,        [0x6c] = CPU_ICE_LAKE,        [0x7d] = CPU_ICE_LAKE,
        [0x7e] = CPU_ICE_LAKE,        [0x8c] = CPU_ICE_LAKE,        [0x8d] = CPU_ICE_LAKE,
        [0xa7] = CPU_ICE_LAKE,        [0x97] = CPU_ALDER_LAKE,      [0x9a] = CPU_ALDER_LAKE,
        [0xb7] = CPU_ALDER_LAKE,      [0xba] = CPU_ALDER_LAKE,      [0xbe] = CPU_ALDER_LAKE,
        [0xbf] = CPU_ALDER_LAKE,      [0x8f] = CPU_SAPPHIRE_RAPIDS, [0xcf] = CPU_SAPPHIRE_RAPIDS,
        [0xad] = CPU_SAPPHIRE_RAPIDS, [0xae] = CPU_SAPPHIRE_RAPIDS, [0xaa] = CPU_SAPPHIRE_RAPIDS,
        [0xac] = CPU_SAPPHIRE_RAPIDS, [0xb5] = CPU_SAPPHIRE_RAPIDS,
    };
    return model <= UINT8_MAX ? generations[model] : CPU_OTHER;
}

// Each of these families holds two generations, in blocks of 16 models.
static enum cpu_generation amd_generation(unsigned long family, unsigned long model)
{
    unsigned long block = model >> 4;
    if (family == 0x19)
        return block == 0 || block == 2 || block == 4 || block == 5 ? CPU_OTHER : CPU_ZEN4;
    if (family == 0x1a)
        return block <= 2 || block == 4 || block == 6 || block == 7 ? CPU_ZEN5 : CPU_OTHER;
    return CPU_OTHER;
}

// The text is like "cpu:type:x86,ven0002fam0019mod0011:feature:...".
static unsigned long read_field(const char *text, const char *name)
{
    const char *field = text ? strstr(text, name) : NULL;
    AUTO_FREE char *digits = string_format("%.4s", field ? field + strlen(name) : "ffff");
    return strtoul(digits, NULL, 16);
}

enum cpu_generation cpu_generation_of(const struct hardware *hardware)
{
    AUTO_FREE char *text = file_read_text("%s/devices/system/cpu/modalias", hardware->sysfs);
    unsigned long vendor = read_field(text, "x86,ven"), family = read_field(text, "fam"),
                  model = read_field(text, "mod");
    if (vendor == VENDOR_AMD)
        return amd_generation(family, model);
    return vendor == VENDOR_INTEL && family == 6 ? intel_generation(model) : CPU_OTHER;
}
