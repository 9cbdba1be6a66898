#include "binary/symbols.h"

void location_deinit(struct location *location)
{
    vector_deinit(&location->calls);
}

void location_reset(struct location *location, uint64_t address)
{
    location->calls.count = 0;
    location->function_start = address;
    location->module = NULL;
}

site_id location_site(const struct location *location, struct profile *profile, module_id module)
{
    if (!location->calls.count)
        return profile_unnamed_site(profile, module, location->function_start);
    site_id site = 0;
    FOR_EACH (call, &location->calls) {
        struct function function = {profile_string(profile, call->function), module,
                                    profile_string(profile, call->function_file)};
        site =
            profile_site(profile, (struct site){site, profile_function(profile, function),
                                                profile_string(profile, call->file), call->line});
    }
    return site;
}
