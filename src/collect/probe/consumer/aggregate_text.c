#include "collect/probe/consumer/aggregate_text.h"

#include <inttypes.h>
#include <math.h>

#define BAR_WIDTH 40

static void print_bucket_label(struct buffer *into, const struct aggregation *aggregation,
                               size_t bucket)
{
    bool is_linear = aggregation->function == AGGREGATE_LINEAR, is_below = is_linear && !bucket;
    bool is_above = is_linear && bucket == aggregation->word_count - 1;
    AUTO_FREE char *label = string_format("%s%" PRId64,
                                          is_below   ? "< "
                                          : is_above ? ">= "
                                                     : "",
                                          bucket_value(aggregation, bucket + is_below));
    buffer_format(into, "%16s ", label);
}

// From one bucket below the first that is used to one above the last.
static void print_distribution(struct buffer *into, const struct aggregate *aggregate,
                               const uint64_t *words)
{
    static const char bar[BAR_WIDTH + 1] = "@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@";
    const struct aggregation *aggregation = aggregate->aggregation;
    size_t count = aggregation->word_count, first = count, last = 0;
    long double total = 0;
    for (size_t i = 0; words && i < count; i++) {
        total += fabsl((long double)(int64_t)words[i]);
        first = words[i] ? MIN(first, i) : first;
        last = words[i] ? i : last;
    }
    if (first == count)
        first = last = aggregation->function == AGGREGATE_QUANTIZE ? QUANTIZE_ZERO_BUCKET : 1;
    buffer_format(into, "\n%16s %41s %-9s\n", "value", "------------- Distribution -------------",
                  "count");
    for (size_t i = first - (first > 0); i <= MIN(last + 1, count - 1); i++) {
        int64_t weight = words ? (int64_t)words[i] : 0;
        int length = weight ? (int)(fabsl((long double)weight) * BAR_WIDTH / total + 0.5L) : 0;
        print_bucket_label(into, aggregation, i);
        buffer_format(into, "|%-*.*s %-9" PRId64 "\n", BAR_WIDTH, length, bar,
                      weight / aggregate->divisor);
    }
}

static void print_result(const struct printer *printer, const struct aggregate *aggregate,
                         struct interned_string key, const struct conversion *conversion)
{
    const uint64_t *words = aggregate_find(aggregate, key);
    if (aggregate->aggregation->function >= AGGREGATE_QUANTIZE)
        return print_distribution(printer->into, aggregate, words);
    struct value result = {LONG_TYPE, aggregate_result(aggregate, words)};
    if (conversion)
        print_conversion(printer, *conversion, result);
    else
        print_key(printer, result);
}

static void print_entry(const struct printer *printer, struct aggregate *const *aggregates,
                        size_t count, struct interned_string key)
{
    const struct aggregation *aggregation = aggregates[0]->aggregation;
    const char *packed = key.text;
    for (size_t i = 0; i < aggregation->key_count; i++)
        print_key(printer, aggregate_next_key(&packed, aggregation->keys[i]));
    for (size_t i = 0; i < count; i++)
        print_result(printer, aggregates[i], key, NULL);
    buffer_add_byte(printer->into, '\n');
}

// Each %@ takes the next aggregation, and the last one serves for the rest.
static void print_formatted_entry(const struct printer *printer, struct format format,
                                  struct aggregate *const *aggregates, size_t count,
                                  struct interned_string key)
{
    const struct type *type = aggregates[0]->aggregation->keys;
    const char *packed = key.text;
    for (size_t i = 0, column = 0; i < format.count; i++) {
        const struct conversion *conversion = &format.items[i];
        buffer_add(printer->into, conversion->text, conversion->length);
        if (conversion->is_aggregate) {
            print_result(printer, aggregates[column], key, conversion);
            column += column + 1 < count;
        } else if (conversion->letter) {
            print_conversion(printer, *conversion, aggregate_next_key(&packed, *type++));
        }
    }
}

void print_aggregates(const struct printer *printer, struct format format,
                      struct aggregate *const *aggregates, size_t count)
{
    const struct script_options *options = printer->options;
    AUTO_FREE struct ranking ranking;
    ranking_init(&ranking, aggregates, count,
                 (struct order){options->sort_by_key, options->sort_reversed, options->sort_column,
                                options->sort_key});
    if (!format.count)
        buffer_add_byte(printer->into, '\n');
    FOR_EACH (key, &ranking) {
        if (format.count)
            print_formatted_entry(printer, format, aggregates, count, *key);
        else
            print_entry(printer, aggregates, count, *key);
    }
    for (size_t i = 0; i < count; i++)
        aggregates[i]->was_printed = true;
}
