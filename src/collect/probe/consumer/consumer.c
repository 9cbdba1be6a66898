#include "collect/probe/consumer/consumer.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/probe/consumer/aggregate_text.h"

struct error *consumer_init(struct consumer *consumer, struct maps *maps, struct output *output,
                            struct consumer_options options)
{
    *consumer = (struct consumer){maps, output};
    TRY(record_ring_init(&consumer->records, maps->records));
    TRY(record_ring_init(&consumer->spare_records, maps->spare_records));
    TRY(stacks_create(maps->plan, options.target, options.save_path, &consumer->stacks));
    if (options.save_path)
        TRY(saving_create(options.save_path, options.title, maps->plan, consumer->stacks,
                          &consumer->saving));
    harvest_init(&consumer->harvest, maps, consumer->stacks, consumer->saving);
    consumer->printer = (struct printer){&output->text, consumer->stacks, maps->plan->options};
    return NULL;
}

void consumer_deinit(struct consumer *consumer)
{
    harvest_deinit(&consumer->harvest);
    saving_destroy(consumer->saving);
    stacks_destroy(consumer->stacks);
    record_ring_deinit(&consumer->records);
    record_ring_deinit(&consumer->spare_records);
    vector_deinit(&consumer->values);
    buffer_deinit(&consumer->probe_name);
}

static void print_flow(struct consumer *consumer, int cpu, const struct probe *probe)
{
    struct buffer *into = &consumer->output->text;
    const char *name = probe->parts[PART_NAME], *function = probe->parts[PART_FUNCTION];
    bool enters = is_same(name, "entry"), returns = is_same(name, "return");
    bool is_system_call = is_same(probe->parts[PART_PROVIDER], "syscall");
    const char *arrow = enters    ? (is_system_call ? "=>" : "->")
                        : returns ? (is_system_call ? "<=" : "<-")
                                  : " |";
    if (!consumer->has_heading)
        buffer_format(into, "%3s %-41s\n", "CPU", "FUNCTION");
    consumer->flow_depth -= returns && consumer->flow_depth;
    int indent = 2 * (int)MIN(consumer->flow_depth, 100U);
    consumer->flow_depth += enters;
    buffer_format(into, "%3d %*s %s ", cpu, indent, "", arrow);
    AUTO_FREE char *text =
        enters || returns ? string_copy(function) : string_format("%s:%s", function, name);
    print_conversion(
        &consumer->printer,
        (struct conversion){
            .letter = 'S', .flags = "-", .width = MAX(38 - indent, 0), .precision = FORMAT_ABSENT},
        (struct value){.text = text});
}

static void print_probe(struct consumer *consumer, int cpu, const struct probe *probe)
{
    static const struct conversion columns[] = {
        {"", 0, 'd', .width = 3, .precision = FORMAT_ABSENT},
        {" ", 1, 'd', .width = 6, .precision = FORMAT_ABSENT},
        {" ", 1, 'S', .width = 32, .precision = FORMAT_ABSENT},
        {" ", 1},
    };
    if (!consumer->has_heading)
        buffer_format(&consumer->output->text, "%3s %6s %32s\n", "CPU", "ID", "FUNCTION:NAME");
    struct buffer *name = &consumer->probe_name;
    name->count = 0;
    buffer_add_string(name, probe->parts[PART_FUNCTION]);
    buffer_add_byte(name, ':');
    buffer_add_string(name, probe->parts[PART_NAME]);
    const struct value values[] = {
        {INT_TYPE, cpu}, {INT_TYPE, probe->id}, {.text = buffer_string(name)}};
    print_formatted(&consumer->printer, (struct format){columns, ARRAY_LENGTH(columns)}, values);
}

static void act_on_aggregations(struct consumer *consumer, const struct action *action,
                                const struct value *values)
{
    size_t count = action->aggregation_count;
    AUTO_FREE struct aggregate **aggregates = NEW_ARRAY(struct aggregate *, count);
    for (size_t i = 0; i < count; i++)
        aggregates[i] =
            harvest_until(&consumer->harvest, action->aggregations[i], values[i].number);
    if (action->kind == ACTION_PRINTA)
        print_aggregates(&consumer->printer, action->format, aggregates, count);
    else if (action->kind == ACTION_TRUNCATE)
        aggregate_truncate(aggregates[0], values[1].number);
    else if (action->kind == ACTION_CLEAR)
        aggregate_clear(aggregates[0]);
    else if (values[1].number > 0)
        aggregates[0]->divisor = values[1].number;
    else
        say("%s is not normalized, as the divisor is %" PRId64, action->aggregations[0]->name,
            values[1].number);
}

static void act(struct consumer *consumer, const struct action *action, const struct origin *origin)
{
    if (action->kind == ACTION_UPDATE) {
        if (action->path == PATH_RECORD)
            harvest_entry(&consumer->harvest, action, origin,
                          (const void *)(origin->bytes + action->words_offset));
        return;
    }
    consumer->values.count = 0;
    for (size_t i = 0; i < action->field_count; i++)
        vector_push(&consumer->values, value_read(action->fields[i], origin, consumer->stacks));
    if (action->kind == ACTION_PRINTF)
        print_formatted(&consumer->printer, action->format, consumer->values.items);
    else if (action->kind == ACTION_TRACE)
        print_traced(&consumer->printer, consumer->values.items[0]);
    else if (action->kind != ACTION_EXIT)
        act_on_aggregations(consumer, action, consumer->values.items);
}

static void tell_fault(struct consumer *consumer, const struct routine *routine,
                       const struct probe *probe, const struct fault_record *record)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *cause =
        record->fault == FAULT_DIVISION ? "divide-by-zero"
        : record->fault == FAULT_SCRATCH
            ? "out of scratch space"
            : keep_format(&arena, "invalid address (0x%" PRIx64 ")", record->address);
    output_flush(consumer->output);
    say("error on enabled probe ID %u (ID %u: %s): %s in %s, line %" PRIu64 ", column %" PRIu64,
        routine->id + 1, probe->id, probe_spell(&arena, probe), cause,
        routine->body->place.source->name, record->line, record->column);
}

static struct user_moment read_moment(const struct routine *routine, struct bytes record)
{
    struct user_moment moment = {(pid_t)word_at(record.data, routine->pid.offset),
                                 (pid_t)word_at(record.data, routine->tid.offset),
                                 word_at(record.data, routine->time.offset)};
    if (routine->stack_end) {
        size_t start = routine->record_size + sizeof *moment.registers;
        moment.registers = (const void *)(record.data + routine->record_size);
        moment.stack = (struct bytes){record.data + start, record.size - start};
    }
    return moment;
}

static void take_record(void *context, struct bytes record)
{
    struct consumer *consumer = context;
    const struct record_header *header = (const void *)record.data;
    const struct routine *routine =
        consumer->maps->plan->routines.items[header->routine & ~RECORD_IS_FAULT];
    const struct probe *probe = probe_at(routine->hook, header->row);
    if (header->routine & RECORD_IS_FAULT)
        return tell_fault(consumer, routine, probe, (const void *)record.data);
    struct user_moment moment;
    if (routine->pid.node)
        moment = read_moment(routine, record);
    const struct origin origin = {record.data, probe, routine->pid.node ? &moment : NULL};
    if (routine->cpu.node) {
        (consumer->printer.options->flow_indent ? print_flow : print_probe)(
            consumer, (int)word_at(record.data, routine->cpu.offset), probe);
        consumer->has_heading = true;
    }
    for (size_t i = 0; i < routine->action_count; i++)
        if (!routine->actions[i]->guard || word_at(record.data, routine->actions[i]->guard))
            act(consumer, routine->actions[i], &origin);
    if (routine->cpu.node)
        buffer_add_byte(&consumer->output->text, '\n');
    output_drain(consumer->output);
}

static void tell_losses(struct consumer *consumer)
{
    static const struct {
        const char *name, *remedy;
    } kinds[LOSS_KINDS] = {
        [LOSS_RECORD] = {"drop", "the buffer was full; raise -x bufsize, or trace less"},
        [LOSS_AGGREGATION] = {"aggregation drop", "there were too many keys; raise -x aggsize"},
        [LOSS_VARIABLE] = {"dynamic variable drop",
                           "assign 0 to what is no longer needed, or raise -x dynvarsize"},
        [LOSS_SCRATCH] = {"scratch drop", "too many threads were inside probes at once"},
    };
    for (int kind = 0; kind < LOSS_KINDS; kind++) {
        uint64_t count = consumer->maps->control->losses[kind] - consumer->told_losses[kind];
        consumer->told_losses[kind] += count;
        if (count)
            say("%" PRIu64 " %s%s: %s", count, kinds[kind].name, count == 1 ? "" : "s",
                kinds[kind].remedy);
    }
}

double consumer_drain(struct consumer *consumer)
{
    uint64_t now = clock_now();
    record_ring_mark(&consumer->spare_records);
    size_t size = record_ring_mark(&consumer->records);
    consumer->harvest.is_settled = consumer->has_stopped;
    stacks_begin_round(consumer->stacks);
    record_ring_drain(&consumer->records, take_record, consumer);
    record_ring_drain(&consumer->spare_records, take_record, consumer);
    stacks_end_round(consumer->stacks, now);
    if (consumer->output->text.count)
        output_flush(consumer->output);
    if (now >= consumer->next_telling) {
        consumer->next_telling = now + SECOND;
        tell_losses(consumer);
    }
    return (double)size / consumer->records.map.size;
}

void consumer_stop(struct consumer *consumer)
{
    consumer->has_stopped = true;
    consumer_drain(consumer);
    harvest_plain(&consumer->harvest);
}

struct error *consumer_finish(struct consumer *consumer)
{
    consumer_drain(consumer);
    if (!consumer->printer.options->quiet)
        buffer_add_byte(&consumer->output->text, '\n');
    FOR_EACH (aggregation, &consumer->maps->plan->aggregations) {
        uint32_t last_cut = consumer->harvest.aggregates[(*aggregation)->id].cut + INT32_MAX;
        struct aggregate *aggregate = harvest_until(&consumer->harvest, *aggregation, last_cut);
        if (!aggregate->was_printed && aggregate->keys.count)
            print_aggregates(&consumer->printer, (struct format){0}, &aggregate, 1);
    }
    output_flush(consumer->output);
    tell_losses(consumer);
    if (!consumer->saving)
        return NULL;
    stacks_finish(consumer->stacks);
    const uint64_t *losses = consumer->told_losses;
    return saving_finish(consumer->saving,
                         losses[LOSS_RECORD] + losses[LOSS_AGGREGATION] + losses[LOSS_SCRATCH]);
}
