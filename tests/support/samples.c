#include "tests/support/samples.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void sample_path(const char *sample, char *path, size_t capacity)
{
    const char *folder = getenv("RELICFS_SAMPLES");
    snprintf(path, capacity, "%s/%s", folder ? folder : "", sample);
    if (folder && access(path, R_OK) == 0)
        return;
    cr_assert_null(getenv("RELICFS_REQUIRE_ALL"), "the sample %s is missing", path);
    fprintf(stderr, "SKIPPED %s: it needs the real game file %s (set RELICFS_SAMPLES)\n",
            criterion_current_test->name, sample);
    cr_skip_test("no real game files");
}

bool sample_read_file(const char *path, struct buffer *out)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    uint8_t part[1 << 16];
    for (size_t got = 0; (got = fread(part, 1, sizeof part, file)) > 0;)
        buffer_add(out, part, got);
    bool whole = !ferror(file) && !out->failed;
    fclose(file);
    return whole;
}

void sample_load(const char *sample, struct buffer *out)
{
    char path[PATH_MAX];
    sample_path(sample, path, sizeof path);
    cr_assert(sample_read_file(path, out), "cannot read %s", path);
}
