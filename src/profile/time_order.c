#include "profile/time_order.h"

#include "base/heap.h"

struct fact_pointers {
    VECTOR_FIELDS(const struct fact *);
};

struct sorted_run {
    struct facts facts;
    struct fact_pointers sorted;
    size_t next, rank;
};

static void run_destroy(struct sorted_run *run)
{
    if (!run)
        return;
    facts_deinit(&run->facts);
    vector_deinit(&run->sorted);
    free(run);
}

void time_order_deinit(struct time_order *order)
{
    FOR_EACH (run, &order->heap)
        run_destroy(*run);
    vector_deinit(&order->heap);
    run_destroy(TAKE(order->spare));
}

static size_t run_memory(const struct sorted_run *run)
{
    return run->facts.capacity * sizeof(struct fact) +
           run->facts.weights.capacity * sizeof(struct weight);
}

// Of two spans that start together, the enclosing one comes first.
static int compare_times(const struct fact *a, const struct fact *b)
{
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->duration, a->duration);
}

static int compare_within_run(const void *left, const void *right)
{
    const struct fact *a = *(const struct fact *const *)left;
    const struct fact *b = *(const struct fact *const *)right;
    int order = compare_times(a, b);
    return order ? order : COMPARE(a, b);
}

// Most facts come in order, so only those that came late are sorted, and then merged in.
static void sort_run(struct sorted_run *run)
{
    AUTO_FREE struct fact_pointers late = {0};
    struct fact_pointers *sorted = &run->sorted;
    sorted->count = 0;
    vector_reserve(sorted, run->facts.count);
    FOR_EACH (fact, &run->facts) {
        bool is_late = sorted->count && compare_times(fact, *vector_last(sorted)) < 0;
        vector_push(is_late ? &late : sorted, fact);
    }
    vector_sort(&late, compare_within_run);
    for (size_t at = run->facts.count; late.count;) {
        bool late_is_last =
            !sorted->count || compare_within_run(vector_last(&late), vector_last(sorted)) > 0;
        struct fact_pointers *source = late_is_last ? &late : sorted;
        sorted->items[--at] = source->items[--source->count];
    }
    sorted->count = run->facts.count;
}

static const struct fact *run_head(const struct sorted_run *run)
{
    return run->sorted.items[run->next];
}

static bool run_precedes(const struct sorted_run *a, const struct sorted_run *b)
{
    int order = compare_times(run_head(a), run_head(b));
    return order ? order < 0 : a->rank < b->rank;
}

DEFINE_HEAP(runs, struct sorted_run *, run_precedes)

static const struct fact *earliest(const struct time_order *order)
{
    return order->heap.count ? run_head(order->heap.items[0]) : NULL;
}

// After the heap has changed.
static const struct fact *note_rivals(struct time_order *order)
{
    order->rival_time = UINT64_MAX;
    for (size_t child = 1; child < MIN(order->heap.count, 3); child++)
        order->rival_time = MIN(order->rival_time, run_head(order->heap.items[child])->time);
    return earliest(order);
}

static struct sorted_run *run_by_copying(struct facts *batch)
{
    struct sorted_run *run = NEW(struct sorted_run);
    __auto_type weights = &run->facts.weights;
    size_t weight_count = 0;
    FOR_EACH (fact, batch)
        weight_count += fact->weight_count;
    vector_reserve(weights, weight_count + 1);
    FOR_EACH (fact, batch) {
        fact->weights = memcpy(weights->items + weights->count, fact->weights,
                               fact->weight_count * sizeof *fact->weights);
        weights->count += fact->weight_count;
        vector_push(&run->facts, *fact);
    }
    return run;
}

static struct sorted_run *run_by_swapping(struct time_order *order, struct facts *batch)
{
    struct sorted_run *run = order->spare ? TAKE(order->spare) : NEW(struct sorted_run);
    struct facts spent = run->facts;
    run->facts = *batch;
    *batch = spent;
    return run;
}

const struct fact *time_order_add(struct time_order *order, struct facts *batch, size_t rank)
{
    if (!batch->count)
        return earliest(order);
    // The few facts that a filter left must not keep a whole block's memory while they wait.
    struct sorted_run *run =
        batch->count < batch->capacity / 2 ? run_by_copying(batch) : run_by_swapping(order, batch);
    batch->count = run->next = 0;
    run->rank = rank;
    sort_run(run);
    order->memory += run_memory(run);
    vector_push(&order->heap, run);
    runs_raise_last(order->heap.items, order->heap.count);
    return note_rivals(order);
}

const struct fact *time_order_advance(struct time_order *order)
{
    if (!order->heap.count)
        return NULL;
    struct sorted_run *top = order->heap.items[0];
    if (++top->next == top->sorted.count) {
        order->memory -= run_memory(top);
        order->heap.items[0] = order->heap.items[--order->heap.count];
        run_destroy(order->spare);
        order->spare = top;
    } else if (LIKELY(run_head(top)->time < order->rival_time)) {
        return run_head(top);
    }
    runs_sink_first(order->heap.items, order->heap.count);
    return note_rivals(order);
}

size_t time_order_earliest_rank(const struct time_order *order)
{
    return order->heap.items[0]->rank;
}
