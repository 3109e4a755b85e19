/* What an entry or a frame holds. The games' names say little, so this goes by content. */
#pragma once

#include "formats/core/format.h"

struct wt_kind {
    const char *name;      /* for index.json */
    const char *extension; /* NULL unless it is a standard file, shown as it is */
    enum view view;        /* VIEW_RAW if it has no other */
};

extern const struct wt_kind wt_kind_data, wt_kind_amp, wt_kind_ani, wt_kind_pcx, wt_kind_png;

/* Enough to tell the kind. */
#define WT_KIND_HEAD_BYTES 32

/* A TGA has its signature at the end, so this never finds one. */
const struct wt_kind *wt_kind_of_head(struct bytes head);

/* `head` is the start of `content`, if the caller has read it already. */
int wt_kind_with_head(struct data content, struct bytes head, const struct wt_kind **out,
                      struct error *error);
int wt_kind_of(struct data content, const struct wt_kind **out, struct error *error);

/* The standard kind whose extension ends `name`, or NULL. */
const struct wt_kind *wt_kind_by_name(const char *name);

/* EINVAL unless `saved` is of that standard kind. */
int wt_kind_require(const struct wt_kind *kind, struct data saved, struct error *error);
