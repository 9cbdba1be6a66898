// Histograms, with the buckets of all tracks and times added up.
#include "analyse/heap.h"
#include "present/page/packing.h"

struct bucket {
    struct bucket_key {
        struct {
            string_id name;
            attribute_id attributes;
            uint64_t metric;
        } histogram;
        int64_t low, high;
    } key;
    int64_t value;
};

static int compare_histograms(const struct bucket *a, const struct bucket *b)
{
    return COMPARE(a->key.histogram.name, b->key.histogram.name)
               ?: COMPARE(a->key.histogram.attributes, b->key.histogram.attributes)
                      ?: COMPARE(a->key.histogram.metric, b->key.histogram.metric);
}

static int compare_buckets(const void *left, const void *right)
{
    const struct bucket *a = left, *b = right;
    return compare_histograms(a, b) ?: COMPARE(a->key.low, b->key.low);
}

// Packs the buckets from `first` on that are of its histogram, and returns the one after them.
static const struct bucket *pack_histogram(struct packing *packing, const struct bucket *first,
                                           const struct bucket *end)
{
    struct json *json = &packing->packet->json;
    CLEANUP(buffer_deinit) struct buffer detail = {0};
    packing_describe(&detail, packing->profile, first->key.histogram.attributes);
    json_begin_object(json, NULL);
    const char *name = profile_text(packing->profile, first->key.histogram.name);
    packet_text(packing->packet, "name", name);
    json_bool(json, "ofBytes", strcmp(name, HEAP_SIZES) == 0);
    packet_text(packing->packet, "detail", buffer_string(&detail));
    json_integer(json, "metric", (int64_t)first->key.histogram.metric);
    json_begin_array(json, "buckets");
    const struct bucket *bucket = first;
    for (; bucket < end && compare_histograms(first, bucket) == 0; bucket++) {
        json_begin_object(json, NULL);
        json_integer(json, "low", bucket->key.low);
        json_integer(json, "high", bucket->key.high);
        json_integer(json, "value", bucket->value);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return bucket;
}

struct error *pack_histograms(struct packing *packing)
{
    AUTO_TABLE(struct bucket) buckets = {0};
    OWNED(selected) *facts =
        selected_create(packing->profile, packing->selection, SCAN(FACT_HISTOGRAM), false);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        for (uint32_t i = 0; i < fact->weight_count; i++) {
            struct bucket_key key = {
                {fact->name, fact->attributes, fact->weights[i].metric}, fact->low, fact->high};
            size_t row = table_intern_by(&buckets, key, {key});
            int64_t *value = &buckets.items[row].value;
            *value = (int64_t)((uint64_t)*value + fact->weights[i].value);
        }
    }
    vector_sort(&buckets, compare_buckets);
    json_begin_array(&packing->packet->json, "histograms");
    for (size_t next = 0; next < buckets.count;)
        next = pack_histogram(packing, &buckets.items[next], buckets.items + buckets.count) -
               buckets.items;
    json_end_array(&packing->packet->json);
    return selected_outcome(facts);
}
