#include "analyse/quantile.h"

static int smallest_first(const void *left, const void *right)
{
    return COMPARE(((const struct vote *)left)->value, ((const struct vote *)right)->value);
}

double votes_quantile(struct votes *votes, double share)
{
    vector_sort(votes, smallest_first);
    double wanted = 0, value = 0;
    FOR_EACH (vote, votes)
        wanted += share * vote->weight;
    for (size_t i = 0; i < votes->count && wanted > 0; i++) {
        value = votes->items[i].value;
        wanted -= votes->items[i].weight;
    }
    return value;
}
