/* The still pictures that are shown as PNG: a PCX, or an AMP with its mask as alpha. */
#pragma once

#include "formats/core/edit.h"
#include "formats/wt/amp.h"
#include "formats/wt/pcx.h"

/* `-o mask=invert`. */
extern const struct option_spec wt_mask_option;
bool wt_mask_is_inverted(const struct archive *archive);

#define WT_STILL_HEAD_BYTES (AMP_HEADER_BYTES + PCX_HEADER_BYTES)

/* Checks the headers of an AMP or PCX, and gives that of its picture. */
int wt_still_header(struct bytes head, uint64_t file_bytes, struct pcx_header *out,
                    struct error *error);

/* `name` is for warnings. */
int wt_still_draw(const struct archive *archive, const char *name, struct data file,
                  struct picture *out, struct error *error);

/* Fills the empty `out` with `file` changed to look like `saved`; `shown` is its view. */
int wt_still_repaint(struct data file, const struct picture *shown, const struct picture *saved,
                     bool inverted, struct buffer *out, struct edit *edit, struct error *error);

/* Fills the empty `out` with a new true-colour AMP, or if not `masked` a PCX. */
int wt_still_create(const struct picture *saved, bool masked, bool inverted, struct buffer *out,
                    struct edit *edit, struct error *error);
