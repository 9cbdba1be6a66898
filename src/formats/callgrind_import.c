// Lines like `fn=main` say where the cost lines below them apply. After a `calls=` line, the next
// cost line is that of a call, to where the `cob=`, `cfi=` and `cfn=` lines before it said.
#include "base/text.h"
#include "formats/callgrind_header.h"
#include "formats/function_flags.h"
#include "formats/lines.h"

// `(7) name` lets `(7)` stand for the name from then on.
struct abbreviation {
    uint64_t number;
    string_id name;
};

struct position {
    uint64_t of[POSITION_KINDS];
};

struct callee {
    string_id object, file, name; // 0 for those of the caller
    uint64_t calls;
    struct position position;
    bool awaits_cost;
};

struct importer {
    struct profile *profile;
    TABLE(struct abbreviation) abbreviations[CALLGRIND_NAME_KINDS];
    struct callgrind_header header;
    metric_id calls;
    VECTOR(stack_id) stack_of_frame;

    string_id object, function_file, file;
    function_id function;
    struct position position;
    struct callee callee;
};

static void importer_deinit(struct importer *importer)
{
    for (size_t kind = 0; kind < CALLGRIND_NAME_KINDS; kind++)
        table_deinit(&importer->abbreviations[kind]);
    threads_deinit(&importer->header.threads);
    vector_deinit(&importer->stack_of_frame);
}

static bool parse_name(struct importer *importer, enum callgrind_name kind, struct slice text,
                       string_id *name)
{
    struct slice rest = text = slice_trim(text);
    uint64_t number;
    if (!slice_take(&rest, "(") || !slice_take_number(&rest, 10, &number) ||
        !slice_take(&rest, ")")) {
        *name = line_string(importer->profile, text);
        return true;
    }
    __auto_type known = &importer->abbreviations[kind];
    uint32_t row = table_intern_by(known, number, {number});
    if (!slice_is_empty(rest))
        known->items[row].name = line_string(importer->profile, slice_trim(rest));
    *name = known->items[row].name;
    return *name;
}

static string_id unless_unknown(const struct profile *profile, string_id name)
{
    return strcmp(profile_text(profile, name), "???") == 0 ? 0 : name;
}

static function_id function_of(struct importer *importer, string_id object, string_id file,
                               string_id name)
{
    struct profile *profile = importer->profile;
    struct function function = {unless_unknown(profile, name)
                                    ?: profile_string(profile, "[unknown]")};
    const char *text = profile_text(profile, function.name);
    function.flags =
        text_starts_with(text, "0x") ? FUNCTION_UNNAMED : function_flags_of(profile, function.name);
    if (unless_unknown(profile, object))
        function.module = table_intern(&profile->modules, {.path = object});
    // Cachegrind names the file of inlined code in the same way as the function's own.
    function.file = callgrind_is_cachegrind(&importer->header) ? 0 : unless_unknown(profile, file);
    return profile_function(profile, function);
}

// A new frame makes a new stack, which spares a search among the stacks.
static stack_id stack_at(struct importer *importer, function_id function, string_id file,
                         const struct position *position)
{
    struct profile *profile = importer->profile;
    struct site site = {0, function, unless_unknown(profile, file), position->of[POSITION_LINE]};
    struct frame frame = {position->of[POSITION_ADDRESS], profile->functions.items[function].module,
                          profile_site(profile, site)};
    frame_id id = profile_frame(profile, frame);
    vector_extend(&importer->stack_of_frame, id + 1);
    stack_id *stack = &importer->stack_of_frame.items[id];
    if (!*stack) {
        *stack = profile->stacks.count;
        vector_push(&profile->stacks, {0, id});
    }
    return *stack;
}

// Each part is a number, a difference from the position before, or `*` for no change.
static bool take_position(const struct importer *importer, struct slice *text,
                          struct position *position)
{
    *position = importer->position;
    for (size_t kind = 0; kind < POSITION_KINDS; kind++) {
        if (!importer->header.has_position[kind])
            continue;
        uint64_t number, *part = &position->of[kind];
        if (slice_take(text, "*")) {
            slice_take_spaces(text);
            continue;
        }
        bool later = slice_take(text, "+"), earlier = !later && slice_take(text, "-");
        if (!callgrind_take_number(text, &number))
            return false;
        *part = later ? *part + number : earlier ? *part - number : number;
    }
    return true;
}

static bool parse_costs(const struct importer *importer, struct slice text, struct weight *weights,
                        uint32_t *count)
{
    for (size_t event = 0; !slice_is_empty(text); event++) {
        bool negative = slice_take(&text, "-");
        uint64_t cost = 0;
        if (event == importer->header.event_count ||
            !(callgrind_take_number(&text, &cost) || slice_is(slice_take_word(&text), ".")))
            return false;
        if (cost)
            weights[(*count)++] =
                (struct weight){importer->header.events[event], (int64_t)(negative ? -cost : cost)};
    }
    return true;
}

static stack_id callee_stack(struct importer *importer)
{
    const struct callee *callee = &importer->callee;
    string_id file = callee->file ?: importer->file;
    function_id function =
        function_of(importer, callee->object ?: importer->object, file, callee->name);
    return stack_at(importer, function, file, &callee->position);
}

static bool parse_cost_line(struct importer *importer, struct slice line)
{
    struct weight weights[FACT_MAX_WEIGHTS];
    struct fact fact = {FACT_SAMPLE, importer->header.track, .weights = weights};
    struct position position;
    bool is_call = importer->callee.awaits_cost;
    importer->callee.awaits_cost = false;
    if (!importer->function || !take_position(importer, &line, &position) ||
        !parse_costs(importer, line, weights, &fact.weight_count))
        return false;
    importer->position = position;
    if (!fact.weight_count && !is_call)
        return true;
    fact.stack = stack_at(importer, importer->function, importer->file, &position);
    if (is_call) {
        fact.kind = FACT_ARC;
        fact.peer_stack = fact.stack;
        fact.stack = callee_stack(importer);
        importer->calls = importer->calls ?: profile_metric(importer->profile, "calls");
        weights[fact.weight_count++] =
            (struct weight){importer->calls, (int64_t)importer->callee.calls};
        importer->callee.object = importer->callee.file = 0;
    } else if (weights[0].metric == importer->header.events[0]) {
        importer->header.total += weights[0].value;
    }
    profile_add(importer->profile, &fact);
    return true;
}

// Some profilers leave the callee's position out. Its cost line is a call's in any case.
static bool parse_calls(struct importer *importer, struct slice text)
{
    struct callee *callee = &importer->callee;
    callee->awaits_cost = true;
    text = slice_trim(text);
    if (!callgrind_take_number(&text, &callee->calls))
        return false;
    if (!take_position(importer, &text, &callee->position))
        callee->position = (struct position){0};
    return true;
}

static bool enter_function(struct importer *importer, struct slice text)
{
    string_id name;
    bool known = parse_name(importer, CALLGRIND_FUNCTION, text, &name);
    importer->file = importer->function_file;
    importer->function = function_of(importer, importer->object, importer->file, name);
    return known;
}

static bool parse_place_line(struct importer *importer, struct slice line)
{
    struct callee *callee = &importer->callee;
    string_id unused;
    if (slice_take(&line, "fn="))
        return enter_function(importer, line);
    if (slice_take(&line, "calls="))
        return parse_calls(importer, line);
    if (slice_take(&line, "fl=")) {
        bool known = parse_name(importer, CALLGRIND_FILE, line, &importer->function_file);
        importer->file = importer->function_file;
        return known;
    }
    if (slice_take(&line, "fi=") || slice_take(&line, "fe="))
        return parse_name(importer, CALLGRIND_FILE, line, &importer->file);
    if (slice_take(&line, "ob="))
        return parse_name(importer, CALLGRIND_OBJECT, line, &importer->object);
    if (slice_take(&line, "cfn="))
        return parse_name(importer, CALLGRIND_FUNCTION, line, &callee->name);
    if (slice_take(&line, "cfi=") || slice_take(&line, "cfl="))
        return parse_name(importer, CALLGRIND_FILE, line, &callee->file);
    if (slice_take(&line, "cob="))
        return parse_name(importer, CALLGRIND_OBJECT, line, &callee->object);
    // Jumps are not kept, but their lines may define abbreviations.
    if (slice_take(&line, "jfi="))
        return parse_name(importer, CALLGRIND_FILE, line, &unused);
    if (slice_take(&line, "jfn=") || slice_take(&line, "frfn="))
        return parse_name(importer, CALLGRIND_FUNCTION, line, &unused);
    return slice_starts_with(line, "jump=") || slice_starts_with(line, "jcnd=") ||
           slice_starts_with(line, "rec=");
}

struct error *callgrind_import(struct profile *profile, struct lines *lines,
                               const struct import_options *options)
{
    CLEANUP(importer_deinit)
    struct importer importer = {profile, .header = {profile, .has_position[POSITION_LINE] = true}};
    for (struct slice line, key; lines_next_data(lines, &line);) {
        char first = *line.start;
        bool is_cost = is_digit(first) || first == '+' || first == '-' || first == '*';
        if (is_cost ? parse_cost_line(&importer, line) : parse_place_line(&importer, line))
            continue;
        if (callgrind_take_key(&line, &key))
            TRY(callgrind_header_read(&importer.header, key, line));
        else
            lines_reject(lines, line);
    }
    TRY(lines_finish(lines, profile));
    return callgrind_header_finish(&importer.header);
}
