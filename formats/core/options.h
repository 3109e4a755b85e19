/* The `-o NAME=VALUE` settings that formats read. Start it zeroed. */
#pragma once

#include "formats/core/format.h"

#define OPTIONS_MAX 16

struct options {
    struct option_value {
        const struct option_spec *spec;
        char *value;
    } values[OPTIONS_MAX];
    size_t count;
};

/* Validates and stores a value. ENOENT if no format has such an option. */
int options_set(struct options *options, const char *name, const char *value, struct error *error);

const char *options_get(const struct options *options, const char *name);
void options_destroy(struct options *options);

/* Fills `specs` with every option there is, once each, and returns how many. */
size_t options_known(const struct option_spec *specs[OPTIONS_MAX]);
