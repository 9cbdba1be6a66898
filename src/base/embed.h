// `EMBED(flame_script, "web/flame.js");` makes a file of the source tree a string constant.
#pragma once

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" SONDE_SOURCE_DIR "/" path "\"\n"        \
            ".byte 0\n.popsection");                                                               \
    extern const char name[] __attribute__((visibility("hidden")))
