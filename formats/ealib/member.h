/* A member's content, whatever its method. entry.flags holds the method.
 *
 *   0  the content itself
 *   1  u32 size, then LZSS
 *   3  a PXPK picture's 16-byte header, then its pixels as in method 1; they are the content */
#pragma once

#include "formats/core/edit.h"

enum {
    METHOD_STORED = 0,
    METHOD_LZSS = 1,
    METHOD_PXPK = 3
};

#define PXPK_HEADER_BYTES 16

/* `-o ringfill=` */
extern const struct option_spec ring_fill_option;

/* Whether we know its method. The functions below take the content of others to be as stored. */
bool member_is_readable(const struct entry *entry);

/* How a member appears in raw/. */
const struct item_type *member_raw_type(const struct entry *entry);

/* Unpacks nothing. */
int member_size(const struct entry *entry, uint64_t *size, struct error *error);

/* The content, through the cache. Release it with blob_put(). */
int member_get(const struct archive *archive, const struct entry *entry, const struct blob **out,
               struct error *error);

/* Gives the member new content under the same method. */
int member_put(const struct entry *entry, struct bytes content, struct edit *edit,
               struct error *error);

int member_explain(const struct entry *entry, struct report *report, struct error *error);
