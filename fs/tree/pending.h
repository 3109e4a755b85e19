/* Creations, deletions and renames that wait for a commit, and editors' own files. They lie over
 * the archive's catalog, by path. A rename is a removal plus a file or folder with an origin. */
#pragma once

#include "fs/tree/spool.h"

enum pending_kind {
    PENDING_NONE, /* in a change to the list: the catalog shows again */
    PENDING_REMOVED,
    PENDING_FILE,
    PENDING_FOLDER
};

struct pending {
    const char *path;
    enum pending_kind kind;
    struct spool *spool;   /* a file's bytes; NULL until it is first closed */
    const char *origin;    /* the catalog's path that it was moved from, or NULL */
    const char *attribute; /* the value given to the format's attribute, or NULL */
    uint64_t size;
    struct timespec modified; /* to the nanosecond, so it also serves as an identity */
};

/* Sorted by path. Start it zeroed. */
struct pending_list {
    struct pending **items;
    size_t count;
    size_t capacity;
};

const struct pending *pending_find(const struct pending_list *list, const char *path);

/* The part of the list that is below `folder`. It borrows the list's items. */
struct pending_list pending_below(const struct pending_list *list, const char *folder);

/* One allocation with its own strings and reference to the spool; NULL if memory runs out. */
struct pending *pending_copy(const struct pending *model);
void pending_free(struct pending *pending);

/* Makes room, so that so many pending_store() calls cannot fail. */
bool pending_reserve(struct pending_list *list, size_t extra);

/* Takes over a copy, which replaces or with PENDING_NONE removes the item at its path. */
void pending_store(struct pending_list *list, struct pending *copy);

void pending_clear(struct pending_list *list);
