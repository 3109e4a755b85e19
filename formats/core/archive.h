/* An archive at one moment: its entries, with any edits applied. It never changes, so it is safe
 * from any thread; an edit makes a new one. */
#pragma once

#include "formats/core/entry.h"

/* What a format's `open` fills in. */
struct table_of_entries {
    const struct host *host;
    const char *archive_name;
    struct arena *arena;   /* lasts as long as the archive */
    const void *container; /* the format's own; allocate it in the arena */
    struct buffer entries; /* private */
};

/* Adds an entry, copying its name. `stamp` and `changed` are ignored. */
int table_add(struct table_of_entries *table, const struct entry *entry, struct error *error);

/* Opens `file`, whose bytes must outlast the archive unless its store is handed to
 * archive_keep_store(). The host must outlast it too. Release it with archive_put(). */
int archive_open(const struct format *format, const char *name, struct data file,
                 const struct host *host, const struct archive **out, struct error *error);

const struct archive *archive_get(const struct archive *archive);
void archive_put(const struct archive *archive);

/* Keeps a reference to the store for as long as the archive, or any edited from it, lives. */
int archive_keep_store(const struct archive *archive, struct store *store, struct error *error);

/* An archive of those entries that have one of these ids, to be listed and read; NULL if memory
 * runs out. */
const struct archive *archive_select(const struct archive *archive, const uint32_t *ids,
                                     size_t count);

/* The file that holds the archive as it is now, described in `arena`. */
int archive_repack(const struct archive *archive, struct arena *arena, struct data *out,
                   struct error *error);

/* The entry with that id, or NULL. */
const struct entry *archive_find(const struct archive *archive, uint32_t id);

/* Its index in `entries`, or -1. */
int64_t archive_index_of(const struct archive *archive, uint32_t id);

/* One above the highest id in use. */
uint32_t archive_next_id(const struct archive *archive);

/* The value of `-o NAME=VALUE`, or NULL. */
const char *archive_option(const struct archive *archive, const char *name);

/* As host.open_sibling, but the archive's own name gives this very archive. */
int archive_sibling(const struct archive *archive, const char *name, const struct archive **sibling,
                    struct error *error);
int archive_sibling_matching(const struct archive *archive, const char *pattern, unsigned nth,
                             const struct archive **sibling, struct error *error);

/* A cache stamp for what depends on several entries or on siblings. It changes with every edit of
 * the archive, and of those that its makers have read. */
uint64_t archive_wide_stamp(const struct archive *archive);

/* For the host: whether this thread is in an archive_maker. */
bool archive_is_making(void);

/* State worked out from the entries, such as a parsed index: built at the first call, kept in an
 * arena for the life of this archive alone, and outside the cache's budget. One builder per
 * format, which must not call this itself. Failures are not remembered. */
typedef int archive_deriver(const struct archive *archive, struct arena *arena, const void **out,
                            struct error *error);
int archive_derived(const struct archive *archive, archive_deriver *derive, const void **out,
                    struct error *error);

/* Something worked out once and kept in the shared cache. `make` appends it to an empty buffer,
 * whose bytes are aligned for any struct, and also serves as part of the key. `stamp` is an
 * entry's or archive_wide_stamp(), and `part` tells apart results that share it. Concurrent callers
 * share one `make`, which may itself ask for other keys. EBADMSG and EFBIG are kept too.
 * Release the blob with blob_put(). */
typedef int archive_maker(const void *context, struct buffer *out, struct error *error);
int archive_cached(const struct archive *archive, uint64_t stamp, uint64_t part,
                   archive_maker *make, const void *context, const struct blob **out,
                   struct error *error);

static inline struct bytes blob_bytes(const struct blob *blob)
{
    return (struct bytes){blob->at, blob->size};
}

/* An oddity, and an entry that cannot be shown, which makes `check` fail. The host adds the
 * archive's name and drops repeats. */
void archive_warn(const struct archive *archive, const char *format, ...) PRINTF_LIKE(2);
void archive_damaged(const struct archive *archive, const char *format, ...) PRINTF_LIKE(2);

static inline const struct entry *item_entry(const struct archive *archive, const struct item *item)
{
    return archive->entries[item->entry];
}
