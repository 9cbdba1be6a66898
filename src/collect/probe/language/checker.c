// Clauses and hooks: which routines each program has.
#include "collect/probe/language/checking.h"
#include "collect/probe/language/library.h"
#include "collect/probe/language/parser.h"

void plan_deinit(struct plan *plan)
{
    vector_deinit(&plan->programs);
    vector_deinit(&plan->routines);
    vector_deinit(&plan->aggregations);
    vector_deinit(&plan->updates);
}

static void checker_deinit(struct checker *checker)
{
    vector_deinit(&checker->library);
    vector_deinit(&checker->hook_definitions);
    vector_deinit(&checker->variables);
    vector_deinit(&checker->actions);
    error_destroy(checker->error);
}

static struct error *add_definitions(struct checker *checker, const char *text,
                                     struct definitions *into)
{
    struct source source = {"sonde's own D", text, .is_internal = true};
    return parse_definitions(checker->script, KEEP(checker->arena, source), into);
}

static struct error *enter_hook(struct checker *checker, const struct hook *hook)
{
    if (checker->hook == hook)
        return NULL;
    checker->hook = hook;
    checker->hook_definitions.count = 0;
    return add_definitions(checker, hook->definitions, &checker->hook_definitions);
}

static bool has_clause(const struct hook *hook, size_t clause)
{
    FOR_EACH (site, &hook->sites)
        if (site->probe->has_clause[clause])
            return true;
    return false;
}

static struct field add_built_in(struct checker *checker, const char *name)
{
    return add_field(checker, expand_named(checker, name, NULL, 0));
}

static void complete_record(struct checker *checker, struct routine *routine)
{
    if (routine->is_visible)
        reserve_in_record(checker, 0);
    if (routine->is_visible && !checker->script->options.quiet)
        routine->cpu = add_built_in(checker, "cpu");
    if (checker->names_user_code) {
        routine->pid = add_built_in(checker, "pid");
        routine->tid = add_built_in(checker, "tid");
        routine->time = add_built_in(checker, "timestamp");
    }
    if (checker->copies_user_stack)
        routine->stack_end =
            EXPAND(checker, "__stack_end", expand_named(checker, "curthread", NULL, 0));
    routine->actions = KEEP_ITEMS(checker->arena, &checker->actions);
    routine->action_count = checker->actions.count;
}

static struct routine *check_clause(struct checker *checker, size_t index)
{
    const struct clause *clause = &checker->script->clauses.items[index];
    struct routine *routine = checker->routine =
        KEEP(checker->arena, (struct routine){checker->plan->routines.count, checker->hook, index,
                                              .is_visible = !clause->body->count});
    checker->actions.count = checker->steps = 0;
    checker->names_user_code = checker->copies_user_stack = false;
    checker->place = clause->descriptions->place;
    if (clause->predicate)
        routine->predicate = as_condition(checker, check_expression(checker, clause->predicate));
    routine->body = check_statement(checker, clause->body);
    complete_record(checker, routine);
    return routine;
}

// Finds the types of the variables and the aggregations.
static struct error *read_ahead(struct checker *checker, const struct hooks *hooks)
{
    for (size_t clause = 0; clause < checker->script->clauses.count; clause++) {
        FOR_EACH (hook, hooks) {
            if (has_clause(*hook, clause)) {
                TRY(enter_hook(checker, *hook));
                check_clause(checker, clause);
                error_destroy(TAKE(checker->error));
                break;
            }
        }
    }
    return NULL;
}

static void add_routine(struct plan *plan, struct routine *routine)
{
    vector_push(&plan->routines, routine);
    for (size_t i = 0; i < routine->action_count; i++) {
        struct action *action = routine->actions[i];
        if (action->kind == ACTION_UPDATE && action->path != PATH_RECORD) {
            action->id = plan->updates.count;
            vector_push(&plan->updates, action);
        }
    }
}

static struct error *check_program(struct checker *checker, const struct hook *hook)
{
    struct plan *plan = checker->plan;
    size_t first = plan->routines.count;
    TRY(enter_hook(checker, hook));
    for (size_t clause = 0; clause < checker->script->clauses.count && !checker->error; clause++)
        if (has_clause(hook, clause))
            add_routine(plan, check_clause(checker, clause));
    struct program program = {hook, expand_named(checker, "__row", NULL, 0),
                              expand_named(checker, "__fires", NULL, 0)};
    program.routine_count = plan->routines.count - first;
    program.routines = keep_bytes(checker->arena, plan->routines.items + first,
                                  program.routine_count * sizeof *program.routines);
    if (hook->firing == FIRES_ON_ERROR)
        plan->on_error = program;
    else
        vector_push(&plan->programs, program);
    return TAKE(checker->error);
}

struct error *check_script(struct script *script, const struct hooks *hooks,
                           const char *surroundings, struct kernel_types *kernel, struct plan *plan)
{
    CLEANUP(checker_deinit) struct checker checker = {script, script->arena, kernel, plan};
    plan->options = &script->options;
    TRY(add_definitions(&checker, surroundings, &checker.library));
    TRY(add_definitions(&checker, library_text(), &checker.library));
    FOR_EACH (declaration, &script->declarations)
        check_declaration(&checker, declaration);
    TRY(TAKE(checker.error));
    while (checker.reading != READING_FINAL) {
        size_t known = checker.variables.count + plan->aggregations.count;
        TRY(read_ahead(&checker, hooks));
        checker.reading += known == checker.variables.count + plan->aggregations.count;
    }
    FOR_EACH (hook, hooks)
        TRY(check_program(&checker, *hook));
    return NULL;
}
