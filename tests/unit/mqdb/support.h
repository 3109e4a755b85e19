#pragma once

#include "formats/mqdb/mqdb.h"
#include "tests/fixtures/mqdb/builder.h"
#include "tests/support/harness.h"

/* Opens a fixture and destroys the buffer. */
harness_slot mq_open(struct harness *harness, struct buffer file);

/* Fails the test unless an .ff is one that the game can rely on. Shares no code with the product.
 * Returns how many PNG records no image uses. */
size_t mq_validate(struct bytes file);

/* A PNG of one colour, which lasts as long as the harness. */
struct data mq_flat_png(struct harness *harness, uint32_t width, struct rgba colour);

/* These apply the edit if it is accepted, and return the status. A NULL name removes. */
int mq_create(struct harness *harness, harness_slot slot, struct new_file file);
int mq_move(struct harness *harness, harness_slot slot, const char *path, const char *name);
int mq_set_frames(struct harness *harness, harness_slot slot, struct new_folder folder);
