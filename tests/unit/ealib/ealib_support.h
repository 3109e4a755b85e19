/* What the EALIB tests share. Criterion runs each test in a process of its own. */
#pragma once

#include "tests/fixtures/ealib.h"
#include "tests/support/harness.h"

#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

/* Adds an archive and destroys its bytes. */
static inline harness_slot add_built(struct harness *harness, const char *name, struct buffer file)
{
    harness_slot slot = harness_add(harness, name, buffer_bytes(&file));
    buffer_destroy(&file);
    return slot;
}

static inline harness_slot add_one_member(struct harness *harness, const char *name, uint8_t method,
                                          struct bytes stored)
{
    struct ealib_member member = {.name = name, .method = method};
    buffer_add(&member.stored, stored.at, stored.size);
    return add_built(harness, "ONE.LIB", ealib_build(&member, 1));
}

static inline void expect_file(struct harness *harness, harness_slot slot, const char *path,
                               struct bytes wanted)
{
    cr_assert(bytes_equal(harness_read(harness, slot, path), wanted), "%s differs", path);
}

static inline bool mentions(struct buffer *messages, const char *words)
{
    return strstr(buffer_text(messages), words) != NULL;
}
