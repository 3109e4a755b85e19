/* What the tests of WT packages, pictures and fonts share. */
#pragma once

#include "formats/picture/png.h"
#include "tests/fixtures/wt/build.h"
#include "tests/unit/picture/pixels.h"

/* Adds what `build` makes, and gives bytes that last as long as the harness. */
static inline harness_slot add_fixture(struct harness *harness, const char *name,
                                       void (*build)(struct buffer *out), struct bytes *original)
{
    struct buffer file = {0};
    build(&file);
    harness_slot slot = harness_add(harness, name, buffer_bytes(&file));
    if (original)
        *original = (struct bytes){arena_copy(&harness->arena, file.at, file.size), file.size};
    buffer_destroy(&file);
    return slot;
}

static inline void expect_cuts_to_fail(struct harness *harness, struct bytes file, size_t below)
{
    for (size_t size = 0; size < below; size += size < 400 ? 1 : 97) {
        harness_slot slot = NULL;
        cr_assert_neq(harness_try_add(harness, "cut", (struct bytes){file.at, size}, &slot), 0,
                      "opened when cut to %zu bytes", size);
    }
}

static inline int try_create(struct harness *harness, harness_slot slot, enum view view,
                             const char *name, struct bytes content)
{
    struct span span;
    struct edit edit = {0};
    struct new_file file = {.view = view, .name = name, .content = data_of_bytes(&span, content)};
    int status = (*slot)->format->create(*slot, &file, &edit, &harness->error);
    if (status == 0)
        harness_apply(harness, slot, &edit);
    edit_destroy(&edit);
    return status;
}

/* Removes the file if `name` is NULL. */
static inline int try_rename(struct harness *harness, harness_slot slot, const char *path,
                             const char *name)
{
    struct edit edit = {0};
    const struct format *format = (*slot)->format;
    const struct catalog_node *node = harness_find(slot, path);
    cr_assert_not_null(node, "%s", path);
    int status = name ? format->rename(*slot, node->item, name, &edit, &harness->error)
                      : format->remove(*slot, node->item, &edit, &harness->error);
    if (status == 0)
        harness_apply(harness, slot, &edit);
    edit_destroy(&edit);
    return status;
}
