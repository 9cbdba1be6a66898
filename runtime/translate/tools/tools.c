#include "translate/tool.h"

extern const struct tool count_tool, cache_tool;

const struct tool *const tools[TOOL_ID_COUNT] = {
    [TOOL_COUNT] = &count_tool,
    [TOOL_CACHE] = &cache_tool,
};
