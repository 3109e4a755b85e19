#include "formats/core/options.h"

#include "formats/core/content.h"
#include "formats/registry.h"

#include <assert.h>
#include <stdlib.h>

size_t options_known(const struct option_spec *specs[OPTIONS_MAX])
{
    size_t count = 0;
    specs[count++] = &content_fps_option;
    for (const struct format *const *format = registry_formats; *format; format++) {
        for (const struct option_spec *const *spec = (*format)->options; spec && *spec; spec++) {
            size_t place = 0;
            while (place < count && specs[place] != *spec)
                place++;
            assert(place < OPTIONS_MAX);
            specs[place] = *spec;
            count += place == count;
        }
    }
    return count;
}

static size_t place_of(const struct options *options, const char *name)
{
    size_t place = 0;
    while (place < options->count && strcmp(options->values[place].spec->name, name) != 0)
        place++;
    return place;
}

int options_set(struct options *options, const char *name, const char *value, struct error *error)
{
    const struct option_spec *specs[OPTIONS_MAX];
    const struct option_spec *spec = NULL;
    for (size_t i = options_known(specs); i-- > 0;)
        if (strcmp(specs[i]->name, name) == 0)
            spec = specs[i];
    if (!spec)
        return fail(error, ENOENT, "unknown option \"%s\"", name);

    /* The daemon leaves the working directory. */
    char *kept = spec->may_name_file ? realpath(value, NULL) : NULL;
    if (!kept && !(kept = strdup(value)))
        return fail_memory(error);
    if (spec->validate(kept, error) != 0) {
        free(kept);
        return fail_within(error, -EINVAL, "%s=%s", name, value);
    }
    size_t place = place_of(options, name);
    free(options->values[place].value);
    options->values[place] = (struct option_value){spec, kept};
    options->count += place == options->count;
    return 0;
}

const char *options_get(const struct options *options, const char *name)
{
    size_t place = place_of(options, name);
    return place < options->count ? options->values[place].value : NULL;
}

void options_destroy(struct options *options)
{
    for (size_t i = 0; i < options->count; i++)
        free(options->values[i].value);
    *options = (struct options){0};
}
