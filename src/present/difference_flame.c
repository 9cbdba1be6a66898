#include "analyse/names.h"
#include "base/text.h"
#include "present/difference.h"
#include "present/flame/flame.h"

static void add_name(struct string_table *names, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer label = {0};
    text_escape(&label, name, strlen(name), TEXT_PLAIN);
    const char *text = buffer_string(&label);
    string_table_intern(names, text, label.count);
}

// A label is a name in full, or in short.
static void find_changed(struct string_table *names, const struct difference *difference)
{
    for (size_t i = 0; i < difference->real_count; i++) {
        const char *name = difference->functions.items[i].name;
        CLEANUP(buffer_deinit) struct buffer short_name = {0};
        name_shorten(&short_name, name, strlen(name));
        add_name(names, name);
        add_name(names, buffer_string(&short_name));
    }
}

static bool is_noise(void *changed, const char *label)
{
    return string_table_find(changed, label, strlen(label)) == NOT_FOUND;
}

static struct fold_source source_of(const struct study *study, enum fold_style style)
{
    return (struct fold_source){study->profile, &study->weights, study->metric, {.style = style}};
}

struct error *difference_write_flame(struct output *output, const struct difference *difference,
                                     const struct difference_view *view, enum fold_style style)
{
    CLEANUP(string_table_deinit) struct string_table changed = {0};
    find_changed(&changed, difference);
    struct flame_subject subject = {
        .source = source_of(difference->after, style),
        .baseline = source_of(difference->before, style),
        .baseline_scale = difference->scale,
        .is_noise = difference->is_exact ? NULL : is_noise,
        .context = &changed,
    };
    CLEANUP(buffer_deinit) struct buffer subtitle = {0};
    buffer_format(&subtitle, "From %s to %s: ", view->before_name, view->after_name);
    difference_describe(&subtitle, difference, difference->total);
    return flame_write_difference(&subject, buffer_string(&subtitle), output);
}
