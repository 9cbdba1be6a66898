#include "machine/go_rule.h"

#include <string.h>

static bool is_function(const struct go_frame *frame, const char *name)
{
    return strcmp(frame->function, name) == 0;
}

static enum rule_kind kind_of(const struct go_frame *frame)
{
    // Go's own tracer stops at a signal handler, but the kernel's frame lies above it.
    if (frame->is_outermost && !is_function(frame, "runtime.sigtramp"))
        return RULE_OUTERMOST;
    // These leave their goroutine for good, so the scheduler's stack starts with them.
    if (is_function(frame, "runtime.mcall") || is_function(frame, "gogo"))
        return RULE_OUTERMOST;
    if (frame->writes_stack_pointer)
        return RULE_STACK_SWITCH;
    if (is_function(frame, "runtime.asyncPreempt") || is_function(frame, "runtime.sigpanic") ||
        is_function(frame, "runtime.sigpanic0"))
        return RULE_INJECTED;
    return RULE_DESCRIBED;
}

struct rule go_rule(const struct go_table *table, uint64_t address)
{
    struct go_frame frame;
    if (!go_table_frame(table, address, &frame))
        return (struct rule){.kind = RULE_NONE};
    // Go preserves no register but the frame pointer, which every frame with a size holds.
    struct rule rule = frame_pointer_rule;
    rule.kind = kind_of(&frame);
    if (rule.kind == RULE_STACK_SWITCH) {
        rule.cfa_offset = frame.size ? rule.cfa_offset : 0;
        return rule;
    }
    rule.base_register = REGISTER_SP;
    rule.cfa_offset = frame.size + WORD_SIZE;
    rule.slots[0] = frame.size ? rule.slots[0] : SLOT_UNCHANGED;
    return rule;
}
