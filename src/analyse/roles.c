#include "analyse/roles.h"

#include "analyse/names.h"
#include "base/text.h"

// Names are spelled as plain_name() leaves them.
static const struct family {
    struct role role;
    const char *names;
} families[] = {
    {{.wait = WAIT_THREAD, .on_condition = true},
     "pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait"},
    {{.wait = WAIT_THREAD},
     "pthread_barrier_wait sem_wait sem_timedwait sem_clockwait new_sem_wait_slow64 futex_wait "
     "runtime.futexsleep"},
    {{.wait = WAIT_TRANSFER, .ends_in_system_call = true},
     "read write readv writev read_nocancel write_nocancel recv recvfrom recvmsg recvmmsg send "
     "sendto sendmsg sendmmsg sendfile sendfile64 splice copy_file_range connect open open64 "
     "openat openat64 open64_nocancel close"},
    {{.wait = WAIT_TRANSFER}, "ksys_read ksys_write sock_recvmsg sock_sendmsg"},
    {{.wait = WAIT_EVENTS, .ends_in_system_call = true},
     "poll ppoll select pselect epoll_wait epoll_pwait epoll_pwait2 accept accept4 pause "
     "sigsuspend sigtimedwait"},
    {{.wait = WAIT_EVENTS}, "do_epoll_wait do_sys_poll do_select"},
    {{.wait = WAIT_TIMER}, "nanosleep clock_nanosleep usleep sleep do_nanosleep"},
    {{.wait = WAIT_CHILD},
     "wait waitpid wait3 wait4 waitid vfork do_wait pthread_join pthread_clockjoin_ex"},
    {{.wait = WAIT_LOCK},
     "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_rwlock_rdlock "
     "pthread_rwlock_wrlock lll_lock_wait lll_lock_wait_private lll_lock_wake "
     "lll_lock_wake_private pthread_mutex_unlock flock lockf ::lock_contended "
     "::read_contended ::write_contended ::lock_slow rwsem_down_read_slowpath "
     "rwsem_down_write_slowpath mutex_lock_slowpath locks_lock_inode_wait fcntl_setlk"},
    {{.wait = WAIT_GIL}, "take_gil"},
    {{.wait = WAIT_DISK, .ends_in_system_call = true},
     "fsync fdatasync sync syncfs msync sync_file_range pread pread64 pwrite pwrite64 preadv "
     "preadv64 pwritev pwritev64 io_getevents"},
    {{.wait = WAIT_DISK},
     "io_schedule io_schedule_timeout submit_bio_wait balance_dirty_pages jbd2_log_wait_commit "
     "vfs_fsync_range do_fsync"},
    {{.wait = WAIT_SWAP}, "do_swap_page"},
    {{.ends_in_system_call = true},
     "syscall ioctl fcntl fcntl64 mmap mmap64 munmap mprotect madvise brk lseek lseek64 fstatat "
     "fstatat64 statx getdents64 unlink rename Fork execve getrandom sched_yield epoll_ctl"},
    {{.allocates = true},
     "malloc calloc realloc free cfree memalign aligned_alloc posix_memalign int_malloc int_free "
     "operator+new operator+delete operator+new[] operator+delete[] tc_malloc tc_free tc_new "
     "tc_delete mi_malloc mi_free rust_alloc rust_dealloc rust_realloc runtime.mallocgc "
     "runtime.gcBgMarkWorker v8::internal::Heap::CollectGarbage "
     "v8::internal::ScavengerCollector::JobTask::Run v8::internal::ConcurrentMarking::RunMajor"},
    {{.in_interrupt = true},
     "do_softirq handle_softirqs handle_irq_event handle_irq_event_percpu hrtimer_interrupt "
     "flush_smp_call_function_queue"},
};

static const char *const runtime_modules[] = {
    "libc.so",   "libc-",  "libm.so",  "libpthread",  "ld-",         "libgcc_s", "[vdso]",
    "libstdc++", "libc++", "libgomp.", "libjemalloc", "libtcmalloc", "libcuda",  NULL};
static const char *const runtime_functions[] = {
    "__",     "_start",   "std::", "core::",    "alloc::",
    "<std::", "runtime.", "v8::",  "Builtins_", "node::(anonymous namespace)::PlatformWorkerThread",
    NULL};
static const char *const python_modules[] = {"python3", "libpython3", NULL};

struct glossary {
    struct string_table names;
    VECTOR(struct role) roles; // by name
};

static void glossary_deinit(struct glossary *glossary)
{
    string_table_deinit(&glossary->names);
    vector_deinit(&glossary->roles);
}

// In the table, a plus stands for a space within a name.
static void glossary_init(struct glossary *glossary)
{
    for (size_t i = 0; i < ARRAY_LENGTH(families); i++) {
        AUTO_FREE char *names = string_copy(families[i].names);
        for (char *rest = names, *name; (name = strsep(&rest, " "));) {
            if (strchr(name, '+'))
                *strchr(name, '+') = ' ';
            uint32_t index = string_table_intern(&glossary->names, name, strlen(name));
            vector_extend(&glossary->roles, index + 1);
            glossary->roles.items[index] = families[i].role;
        }
    }
}

// Without the prefixes of glibc's aliases: `__GI___libc_read` gives `read`.
static const char *plain_name(const char *name)
{
    if (text_starts_with(name, "__GI_"))
        name += strlen("__GI_");
    if (text_starts_with(name, "__libc_"))
        name += strlen("__libc_");
    return name + strspn(name, "_");
}

// By the name without its parameters, or else by its last part, such as `::lock_slow`.
static const struct role *look_up(const struct glossary *glossary, const char *name)
{
    name = plain_name(name);
    size_t length = strcspn(name, "(@");
    uint32_t index = string_table_find(&glossary->names, name, length);
    const char *colon = index == NOT_FOUND ? memrchr(name, ':', length) : NULL;
    if (colon && colon > name)
        index = string_table_find(&glossary->names, colon - 1, name + length - (colon - 1));
    return index == NOT_FOUND ? NULL : &glossary->roles.items[index];
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

struct origin {
    bool is_runtime, is_python;
};

static struct role role_of_function(const struct profile *profile, const struct glossary *glossary,
                                    const struct origin *origins, function_id id)
{
    const struct function *function = &profile->functions.items[id];
    const char *name = function_name(profile, id);
    const struct role *known = look_up(glossary, name);
    struct role role = known ? *known : (struct role){0};
    role.in_kernel = profile->modules.items[function->module].kind == MODULE_KERNEL;
    if (!known && !role.in_kernel && !origins[function->module].is_runtime &&
        !(function->flags & FUNCTION_MARKER) && !starts_with_any(name, runtime_functions))
        role.own = id;
    role.in_python = role.own && origins[function->module].is_python;
    return role;
}

static struct role nest(struct role outer, struct role inner)
{
    // An allocator may be linked into the program, with inner functions of any name.
    if (!inner.own || outer.allocates) {
        inner.own = outer.own;
        inner.wait = MAX(outer.wait, inner.wait);
        inner.in_python = outer.in_python;
        inner.on_condition |= outer.on_condition;
    }
    // Distributions strip take_gil(), but Python has no other use for a condition variable.
    if (inner.in_python && inner.on_condition)
        inner.wait = MAX(inner.wait, WAIT_GIL);
    inner.allocates |= outer.allocates;
    inner.in_interrupt |= outer.in_interrupt;
    return inner;
}

static struct role *roles_of_functions(const struct profile *profile)
{
    CLEANUP(glossary_deinit) struct glossary glossary = {0};
    glossary_init(&glossary);
    AUTO_FREE struct origin *origins = NEW_ARRAY(struct origin, profile->modules.count);
    for (module_id id = 1; id < profile->modules.count; id++)
        origins[id] = (struct origin){starts_with_any(module_name(profile, id), runtime_modules),
                                      starts_with_any(module_name(profile, id), python_modules)};
    struct role *roles = NEW_ARRAY(struct role, profile->functions.count);
    for (function_id id = 1; id < profile->functions.count; id++)
        roles[id] = role_of_function(profile, &glossary, origins, id);
    return roles;
}

struct role *roles_of_stacks(const struct profile *profile)
{
    AUTO_FREE struct role *functions = roles_of_functions(profile);
    AUTO_FREE struct role *sites = NEW_ARRAY(struct role, profile->sites.count);
    for (site_id id = 1; id < profile->sites.count; id++) {
        const struct site *site = &profile->sites.items[id];
        sites[id] = nest(sites[site->caller], functions[site->function]);
    }
    struct role *stacks = NEW_ARRAY(struct role, profile->stacks.count);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        stacks[id] = nest(stacks[stack->caller], sites[profile->frames.items[stack->frame].site]);
    }
    return stacks;
}
