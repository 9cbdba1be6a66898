#include "collect/calls/paths.h"

#include "base/clock.h"
#include "base/text.h"

// An inlined call may add frames of its own.
#define MAX_DEPTH (PROFILE_MAX_STACK_DEPTH - 4)

void call_paths_init(struct call_paths *paths, struct call_board *board, uint32_t limit,
                     struct machine *machine, uint64_t start)
{
    *paths = (struct call_paths){board, limit, {machine, board}, .until = start};
}

void call_paths_deinit(struct call_paths *paths)
{
    called_functions_deinit(&paths->functions);
    vector_deinit(&paths->known);
    vector_deinit(&paths->unknown_callers);
}

void call_paths_look(struct call_paths *paths)
{
    size_t count = paths->board->path_count;
    vector_extend(&paths->known, MIN(count, board_capacity(paths->limit)));
}

// For a thread that the machine does not have, or that has since run another program.
static track_id earlier_track(struct profile *profile, const struct path_origin *origin)
{
    string_id name =
        profile_substring(profile, origin->name, strnlen(origin->name, sizeof origin->name));
    for (track_id id = profile->tracks.count; id-- > 1;) {
        const struct track *track = &profile->tracks.items[id];
        if (track->kind == TRACK_THREAD && track->number == (uint32_t)origin->tid &&
            track->name == name)
            return id;
    }
    track_id process =
        profile_add_track(profile, (struct track){0, TRACK_PROCESS, origin->pid, name});
    return profile_add_track(profile, (struct track){process, TRACK_THREAD, origin->tid, name});
}

static track_id track_of(struct machine *machine, const struct path_origin *origin)
{
    struct thread *thread = machine_find_thread(machine, origin->tid);
    return thread && thread->process->pid == origin->pid &&
                   thread->process->exec_time <= origin->time
               ? machine_track(machine, thread)
               : earlier_track(machine->profile, origin);
}

static void push(struct profile *profile, struct known_path *path, frame_id frame)
{
    path->stack = profile_stack(profile, path->stack, frame);
    path->depth++;
}

static void truncate_path(struct profile *profile, struct known_path *path)
{
    frame_id caller = profile->stacks.items[path->stack].frame;
    path->stack = path->depth = 0;
    push(profile, path, profile_marker(profile, MARKER_TRUNCATED));
    if (caller)
        push(profile, path, caller);
}

// A compiler's special copy of a function names the original, and a fixed program its own stub.
static bool is_same_function(struct called_functions *functions, uint32_t code, uint32_t named)
{
    if (code == named)
        return true;
    string_id name = called_function_name(functions, named);
    return name == called_function_name(functions, code) ||
           text_ends_with(profile_text(functions->machine->profile, name), "@plt");
}

static pid_t pid_of(const struct profile *profile, const struct known_path *path)
{
    return (pid_t)profile->tracks.items[profile->tracks.items[path->track].parent].number;
}

static void add_call(struct call_paths *paths, struct known_path *path,
                     const struct path_origin *origin, enum path_kind kind)
{
    struct called_functions *functions = &paths->functions;
    struct profile *profile = functions->machine->profile;
    pid_t pid = pid_of(profile, path);
    if (path->depth >= MAX_DEPTH)
        truncate_path(profile, path);
    path->has_exit_hook = kind != PATH_CALL;
    path->function =
        called_function_at(functions, kind == PATH_INLINED ? origin->named : origin->code, pid);
    push(profile, path, functions->rows.items[path->function].frame);
    if (kind != PATH_PAIRED)
        return;
    uint32_t named = called_function_at(functions, origin->named, pid);
    if (is_same_function(functions, path->function, named)) {
        functions->rows.items[path->function].has_exit_hook = true;
        return;
    }
    // The first hook of a function that has none of its own.
    path->function = named;
    push(profile, path, functions->rows.items[named].frame);
}

// Of the inlined calls that were open, only those around the handler still are.
static void enter_handler(struct call_paths *paths, struct known_path *path, uint32_t index)
{
    struct called_functions *functions = &paths->functions;
    const struct profile *profile = functions->machine->profile;
    const struct path_origin *origins = board_origins(paths->board, paths->limit);
    uint32_t handler = called_function_at(functions, origins[index].code, pid_of(profile, path));
    size_t inlined_count;
    if (!called_function_count_inlined(functions, handler, &inlined_count))
        return;
    for (uint32_t caller;
         origins[index].kind >= PATH_INLINED && (caller = origins[index].caller) < index;)
        index = caller;
    for (; path->depth > paths->known.items[index].depth + inlined_count; path->depth--)
        path->stack = profile->stacks.items[path->stack].caller;
}

static void learn(struct call_paths *paths, uint32_t index, uint32_t caller)
{
    struct machine *machine = paths->functions.machine;
    const struct path_origin *origin = &board_origins(paths->board, paths->limit)[index];
    struct known_path *path = &paths->known.items[index];
    enum path_kind kind = origin->kind;
    if (caller == index) {
        path->track = track_of(machine, origin);
        return;
    }
    *path = paths->known.items[caller];
    path->taken = 0;
    if (kind == PATH_TRUNCATED)
        truncate_path(machine->profile, path);
    else if (kind == PATH_HANDLER)
        enter_handler(paths, path, index);
    else
        add_call(paths, path, origin, kind);
}

const struct known_path *call_path_resolve(struct call_paths *paths, uint32_t index)
{
    if (index >= paths->known.count)
        return NULL;
    const struct path_origin *origins = board_origins(paths->board, paths->limit);
    uint32_t at = index;
    for (paths->unknown_callers.count = 0; !paths->known.items[at].track;) {
        enum path_kind kind = origins[at].kind;
        uint32_t caller = origins[at].caller;
        if (kind == PATH_THREAD) {
            learn(paths, at, at);
        } else if (kind != PATH_UNWRITTEN && kind <= PATH_HANDLER && caller < at) {
            vector_push(&paths->unknown_callers, at);
            at = caller;
        } else {
            return NULL;
        }
    }
    while (paths->unknown_callers.count) {
        uint32_t callee = paths->unknown_callers.items[--paths->unknown_callers.count];
        learn(paths, callee, at);
        at = callee;
    }
    return &paths->known.items[index];
}

static void take_count(struct call_paths *paths, uint32_t index)
{
    uint64_t count = board_calls(paths->board, paths->limit, index);
    struct known_path *path = &paths->known.items[index];
    if (count <= path->taken || !call_path_resolve(paths, index) || !path->depth)
        return;
    struct profile *profile = paths->functions.machine->profile;
    struct weight calls = {profile_metric(profile, "calls"), (int64_t)(count - path->taken)};
    path->taken = count;
    // A build with both flags calls both hooks.
    if (!path->has_exit_hook && paths->functions.rows.count &&
        paths->functions.rows.items[path->function].has_exit_hook)
        return;
    paths->has_entry_only_hooks |= !path->has_exit_hook;
    profile_add(profile,
                &(struct fact){FACT_SAMPLE, path->track, paths->since, paths->until - paths->since,
                               path->stack, .weight_count = 1, .weights = &calls});
}

bool call_paths_sweep(struct call_paths *paths, size_t most)
{
    if (!paths->next) {
        paths->since = paths->until;
        paths->until = clock_now();
    }
    size_t end = paths->next + MIN(most, paths->known.count - paths->next);
    for (size_t i = paths->next; i < end; i++)
        if (paths->board->paths[i].count)
            call_path_resolve(paths, i);
    for (; paths->next < end; paths->next++)
        take_count(paths, paths->next);
    if (paths->next < paths->known.count)
        return false;
    paths->next = 0;
    return true;
}
