#include "collect/cache/ledger.h"

uint32_t ledger_search(struct ledger *ledger, struct ledger_key key)
{
    return table_intern_by(&ledger->rows, key, {key});
}
