#include "collect/counters/terms.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"

static bool parse_number(const char *text, int base, __u64 *number)
{
    char *end;
    errno = 0;
    __u64 value = strtoull(text, &end, base);
    bool valid = isxdigit((unsigned char)*text) && !*end && !errno;
    *number = valid ? value : *number;
    return valid;
}

bool parse_raw_event(const char *name, __u64 *config)
{
    return name[0] == 'r' && parse_number(name + 1, 16, config);
}

void event_set_generic(struct event *event, const struct hardware *hardware,
                       const struct generic_event *generic)
{
    event->attr.type = generic->type;
    event->attr.config = generic->config;
    if (event->pmu && hardware->core_type_count > 1)
        event->attr.config |= (uint64_t)event->pmu->type << PERF_PMU_TYPE_SHIFT;
}

static __u64 *common_field(struct perf_event_attr *attr, const char *term)
{
    if (strcmp(term, "period") == 0 || strcmp(term, "freq") == 0) {
        attr->freq = *term == 'f';
        return &attr->sample_period;
    }
    return strcmp(term, "config") == 0    ? &attr->config
           : strcmp(term, "config1") == 0 ? &attr->config1
           : strcmp(term, "config2") == 0 ? &attr->config2
                                          : NULL;
}

// A term with no value is a flag.
static struct error *set_term(struct event *event, const char *term, const char *text)
{
    const struct pmu *pmu = event->pmu;
    __u64 value = 1;
    if (text && !parse_number(text, text_starts_with(text, "0x") ? 16 : 10, &value))
        return error_create("%s takes a number, not '%s'", term, text);
    __u64 *field = common_field(&event->attr, term);
    if (!field)
        return pmu ? pmu_set_field(pmu, term, value, &event->attr)
                   : error_create("it has no term '%s', only name, period and freq", term);
    *field = value;
    return NULL;
}

// Cuts the next "term" or "term=value" off a list. A value may be in single quotes.
static char *next_term(char **list, char **value)
{
    char *term = *list, *end = term;
    if (!*term)
        return NULL;
    for (bool quoted = false; *end && (quoted || *end != ','); end++)
        quoted ^= *end == '\'';
    *list = end + !!*end;
    *end = '\0';
    *value = term += strspn(term, " ");
    strsep(value, "=");
    if (*value && **value == '\'')
        *strchrnul(++*value, '\'') = '\0';
    return term;
}

// An alias may leave a term for the user to give, as "core=?".
static struct error *apply_alias(struct hardware *hardware, const char *alias, char *definition,
                                 const char *given, struct event *event)
{
    for (char *term, *value; (term = next_term(&definition, &value));) {
        AUTO_FREE char *assignment = string_format("%s=", term);
        if (!value || strcmp(value, "?") != 0)
            TRY(set_term(event, term, value));
        else if (!strstr(given, assignment))
            return error_create("%s needs a value for %s", alias, term);
    }
    AUTO_FREE char *scale = pmu_read_alias(event->pmu, alias, ".scale");
    AUTO_FREE char *unit = pmu_read_alias(event->pmu, alias, ".unit");
    event->scale = scale ? strtod(scale, NULL) : event->scale;
    event->unit = unit ? hardware_keep(hardware, "%s", unit) : event->unit;
    return NULL;
}

static struct error *apply_word(struct hardware *hardware, const char *word, const char *given,
                                struct event *event)
{
    if (!event->pmu || pmu_has_field(event->pmu, word))
        return set_term(event, word, NULL);
    AUTO_FREE char *definition = pmu_read_alias(event->pmu, word, "");
    if (definition)
        return apply_alias(hardware, word, definition, given, event);
    const struct generic_event *generic = generic_event_find(word);
    if (generic && generic_event_needs_core(generic) && event->pmu->is_core)
        event_set_generic(event, hardware, generic);
    else if (!parse_raw_event(word, &event->attr.config))
        return set_term(event, word, NULL);
    return NULL;
}

struct error *terms_apply(struct hardware *hardware, const char *terms, struct event *event)
{
    AUTO_FREE char *copy = string_copy(terms);
    for (char *rest = copy, *term, *value; (term = next_term(&rest, &value));) {
        if (!value)
            TRY(apply_word(hardware, term, terms, event));
        else if (strcmp(term, "name") == 0)
            event->name = hardware_keep(hardware, "%s", value);
        else
            TRY(set_term(event, term, value));
    }
    return NULL;
}
