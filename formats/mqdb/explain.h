/* What index.json and `check -v` say about an MQDB archive's records. */
#pragma once

#include "formats/core/archive.h"

int mqdb_describe_entry(const struct archive *archive, const struct entry *entry, json_t *object,
                        struct error *error);
int mqdb_explain(const struct archive *archive, struct report *report, struct error *error);
