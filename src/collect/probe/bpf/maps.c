#include "collect/probe/bpf/maps.h"

#include <sys/mman.h>

#include "collect/probe/libbpf.h"

#define BYTES_FOR_A_KEY 32            // of `aggsize` and `dynvarsize`
#define LARGEST_PLAIN_ENTRY (2 * KIB) // a larger one counts as several
#define MAX_KEYS (1U << 25)
#define CPUS_THAT_SHARE_KEYS 8
#define MAX_THREAD_SIZE (30 * KIB)

#define RING_SIZE_FOR_RARE_RECORDS (256 * KIB)
#define RING_SIZE_FOR_RECORDS (4 * MIB)
#define RING_SIZE_FOR_STACKS (32 * MIB)
#define SPARE_RING_SIZE (64 * KIB)

static int create(struct maps *maps, enum bpf_map_type type, uint32_t key_size, uint32_t value_size,
                  uint32_t capacity, struct bpf_map_create_opts options)
{
    if (maps->error)
        return -1;
    options.sz = offsetof(struct bpf_map_create_opts, map_ifindex);
    int fd = libbpf.bpf_map_create(type, "sonde", key_size, value_size, capacity, &options);
    if (fd < 0)
        maps->error = error_from_bpf("make the script's memory in the kernel");
    else
        vector_push(&maps->fds, fd);
    return fd;
}

static int create_plain(struct maps *maps, enum bpf_map_type type, uint32_t key_size,
                        uint32_t value_size, uint32_t capacity, uint32_t flags)
{
    return create(maps, type, key_size, value_size, capacity,
                  (struct bpf_map_create_opts){.map_flags = flags});
}

static uint32_t count_cells(const struct maps *maps, uint32_t value_size)
{
    uint32_t count = 0;
    FOR_EACH (update, &maps->plan->updates) {
        if (update_value_size(*update) == value_size) {
            maps->first_cells[(*update)->id] = count;
            count += update_cell_count(*update);
        }
    }
    return count;
}

static uint32_t pool_capacity(const struct maps *maps, struct pool pool)
{
    const struct script_options *options = maps->plan->options;
    if (pool.kind == POOL_CELLS)
        return count_cells(maps, pool.value_size);
    if (pool.kind == POOL_SCRATCH)
        return SCRATCH_SLOTS;
    uint64_t size = pool.kind == POOL_ARRAYS ? options->variable_size
                                             : options->aggregation_size *
                                                   MAX(maps->cpu_count / CPUS_THAT_SHARE_KEYS, 1U);
    uint32_t shares = 1 + (pool.key_size + pool.value_size) / LARGEST_PLAIN_ENTRY;
    return MIN(size / BYTES_FOR_A_KEY / shares ?: 1, MAX_KEYS);
}

int maps_pool(struct maps *maps, enum pool_kind kind, uint32_t key_size, uint32_t value_size)
{
    FOR_EACH (pool, &maps->pools)
        if (pool->kind == kind && pool->key_size == key_size && pool->value_size == value_size)
            return pool->fd;
    struct pool pool = {kind, key_size, value_size};
    bool is_hash = kind == POOL_ENTRIES || kind == POOL_ARRAYS;
    pool.fd = create_plain(maps, is_hash ? BPF_MAP_TYPE_HASH : BPF_MAP_TYPE_PERCPU_ARRAY, key_size,
                           value_size, pool_capacity(maps, pool), is_hash ? BPF_F_NO_PREALLOC : 0);
    vector_push(&maps->pools, pool);
    return pool.fd;
}

int maps_pool_of_update(struct maps *maps, const struct action *update)
{
    return update->path == PATH_CELL
               ? maps_pool(maps, POOL_CELLS, sizeof(uint32_t), update_value_size(update))
               : maps_pool(maps, POOL_ENTRIES, update->key_size, update_value_size(update));
}

int maps_constant(struct maps *maps, struct bytes value)
{
    int fd = create_plain(maps, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), value.size, 1, 0);
    if (fd >= 0 && libbpf.bpf_map_update_elem(fd, &(uint32_t){0}, value.data, 0) != 0)
        maps->error = error_from_bpf("give the kernel the table of probes");
    return fd;
}

static struct error *create_shared(struct maps *maps)
{
    uint32_t zeros = sizeof(uint64_t);
    FOR_EACH (update, &maps->plan->updates)
        zeros = MAX(zeros, update_value_size(*update));
    maps->zeros_offset = sizeof(struct control) + maps->plan->globals_size;
    maps->shared_size = maps->zeros_offset + zeros;
    maps->shared_fd = create_plain(maps, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), maps->shared_size, 1,
                                   BPF_F_MMAPABLE);
    TRY(TAKE(maps->error));
    void *memory =
        mmap(NULL, maps->shared_size, PROT_READ | PROT_WRITE, MAP_SHARED, maps->shared_fd, 0);
    if (memory == MAP_FAILED)
        return error_from_errno("cannot map the script's memory");
    maps->control = memory;
    return NULL;
}

static uint32_t ring_size(const struct plan *plan)
{
    size_t wanted = RING_SIZE_FOR_RARE_RECORDS, size = getpagesize();
    FOR_EACH (routine, &plan->routines) {
        if ((*routine)->stack_end)
            wanted = RING_SIZE_FOR_STACKS;
        else if ((*routine)->record_size && !(*routine)->hook->is_rare)
            wanted = MAX(wanted, RING_SIZE_FOR_RECORDS);
    }
    while (size < (plan->options->buffer_size ?: wanted))
        size *= 2;
    return size;
}

static struct ring_map create_ring(struct maps *maps, uint32_t size)
{
    return (struct ring_map){create_plain(maps, BPF_MAP_TYPE_RINGBUF, 0, 0, size, 0), size};
}

static struct error *create_types_and_threads(struct maps *maps)
{
    uint32_t size = maps->plan->thread_size;
    if (size > MAX_THREAD_SIZE)
        return error_create("the self-> variables take %u bytes, and at most %zu fit; use fewer "
                            "strings, or a smaller strsize",
                            size, MAX_THREAD_SIZE);
    struct btf *btf = maps->btf = libbpf.btf__new_empty();
    int integer = libbpf.btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
    int variables = libbpf.btf__add_array(btf, integer, integer, size / sizeof(int));
    maps->function_type = libbpf.btf__add_func(btf, "sonde", BTF_FUNC_STATIC,
                                               libbpf.btf__add_func_proto(btf, integer));
    if (libbpf.btf__load_into_kernel(btf) != 0)
        return error_from_bpf("give the kernel the script's types");
    if (size)
        maps->threads_fd = create(maps, BPF_MAP_TYPE_TASK_STORAGE, sizeof(int), size, 0,
                                  (struct bpf_map_create_opts){.btf_fd = libbpf.btf__fd(btf),
                                                               .btf_key_type_id = integer,
                                                               .btf_value_type_id = variables,
                                                               .map_flags = BPF_F_NO_PREALLOC});
    return NULL;
}

struct error *maps_init(struct maps *maps, const struct plan *plan)
{
    *maps = (struct maps){plan, .first_cells = NEW_ARRAY(uint32_t, plan->updates.count)};
    if (plan->updates.count > UINT16_MAX)
        return error_create("the script's probes update aggregations in more than %d places",
                            UINT16_MAX);
    TRY(libbpf_load());
    int cpu_count = libbpf.libbpf_num_possible_cpus();
    if (cpu_count < 1)
        return error_from_errno("cannot count the CPUs in /sys/devices/system/cpu/possible");
    maps->cpu_count = cpu_count;
    TRY(create_shared(maps));
    TRY(create_types_and_threads(maps));
    maps->records = create_ring(maps, ring_size(plan));
    maps->spare_records = create_ring(maps, SPARE_RING_SIZE);
    return TAKE(maps->error);
}

void maps_deinit(struct maps *maps)
{
    if (maps->control)
        munmap(maps->control, maps->shared_size);
    if (maps->btf)
        libbpf.btf__free(maps->btf);
    FOR_EACH (fd, &maps->fds)
        close(*fd);
    numbers_deinit(&maps->fds);
    vector_deinit(&maps->pools);
    free(maps->first_cells);
    error_destroy(maps->error);
}
