/* A game's string as one line of UTF-8, and back. Bytes that are no printable character of the
 * code page become \xNN. */
#pragma once

#include "formats/text/codepage.h"

struct text_style {
    struct codepage *codepage;
    const char *line_break; /* the bytes that the game takes as one */
};

/* For .txt views, which also have \n, \r, \t and \\. A space at the end becomes \x20, because
 * editors strip it. */
void escape_line(const struct text_style *style, struct bytes stored, struct buffer *out);

/* For CSV cells, where any backslash that does not begin \xNN is itself: Disciples' tables are
 * full of markup such as \fNormal; and \n. */
void escape_cell(const struct text_style *style, struct bytes stored, struct buffer *out);

/* Both append the stored bytes of valid UTF-8, with no NUL. Every refusal is EINVAL. */
int unescape_line(const struct text_style *style, struct bytes shown, struct buffer *out,
                  struct error *error);
int unescape_cell(const struct text_style *style, struct bytes shown, struct buffer *out,
                  struct error *error);

/* A field's bytes before its first NUL, or all of them. */
struct bytes text_before_nul(struct bytes field);

/* EINVAL if a string of `size` bytes passes `limit`. */
int text_check_size(size_t size, size_t limit, struct error *error);
