/* The one writer of an archive. Every change, whether it comes from a mount, `pack` or `revert`,
 * goes through editor_transact(). Functions here and in this folder's other headers that take an
 * editor expect its mutex held, unless they say otherwise. */
#pragma once

#include "formats/core/edit.h"
#include "fs/edit/history.h"
#include "fs/edit/journal.h"
#include "fs/tree/tree.h"

#include <sys/queue.h>

struct editor {
    struct volume *volume;
    struct schedule *schedule;
    LIST_ENTRY(editor) link;      /* guarded by the editing's mutex */
    TAILQ_ENTRY(editor) due_link; /* this and the next two by the schedule's */
    bool is_due;
    struct timespec due;

    /* Guards the rest. Only its holder changes the volume's archive and pending list, so it may
     * read those without the volume's mutex. */
    pthread_mutex_t mutex;
    struct state state;
    struct journal journal;
    uint64_t newest_generation; /* of any journal that was ever in the folder */
    bool journal_has_news;      /* more than a header without pending items */

    /* Set for `pack`: edits are not journaled, so unless they are repacked they never happened. */
    bool all_or_nothing;
    struct journal overflow; /* then holds re-encoded entries, which may not fit in memory */
    struct spool *overflow_spool;

    /* While a commit settles many items, the journal is synced once, by editor_end_batch(). */
    bool in_batch;
    struct buffer batch_spools; /* which the records on disk may still refer to */

    uint64_t repacked_hash; /* of the file that waits to replace the archive */
    const struct archive *on_disk;
    const struct archive *original; /* see editor_original() */
    struct history history;
    LIST_HEAD(, draft) drafts;
    struct map spellings; /* see editor_spelling() */

    json_t *unpacked; /* the paths of edits that wait for a repack, as keys */
    json_t *remarks;  /* by path: what was lost or refused */
    char *failure;    /* why the last repack failed, or NULL */
};

/* Start it zeroed. */
struct transaction {
    struct edit edit;
    struct buffer pending; /* of pointers to copies, applied in order */
    json_t *history;       /* steps, or NULL */
};

void transaction_set(struct transaction *transaction, struct pending pending);

/* Drops what is pending at and below `path`, but for editors' own files. */
void transaction_clear(struct transaction *transaction, const struct editor *editor,
                       const char *path);

/* Notes that `entry` (a name in raw/) is edited through `path`. */
void transaction_remember(struct transaction *transaction, const char *path, const char *entry);

void transaction_destroy(struct transaction *transaction);

/* Journals the transaction and then makes it visible. On failure nothing has changed. */
int editor_transact(struct editor *editor, struct transaction *transaction, struct error *error);

/* A transaction of one item. */
int editor_set_pending(struct editor *editor, struct pending pending, struct error *error);

/* A transaction of transaction_clear() alone. */
int editor_clear_pending(struct editor *editor, const char *path, struct error *error);

/* The pending file or folder whose path is this one apart from ASCII case, or NULL. */
const struct pending *editor_spelling(const struct editor *editor, const char *path);
void editor_note_spelling(struct editor *editor, const struct pending *pending);

/* Marks the paths in these history steps as waiting for a repack. */
void editor_note_unpacked(struct editor *editor, const json_t *history);

int editor_end_batch(struct editor *editor, struct error *error);

/* Starts a journal for the archive on disk, unless it has one. */
int editor_open_journal(struct editor *editor, struct error *error);

/* A journal of the next generation for `archive_file`, whose hash is 0 if it is not known. It
 * holds the history and pending items. */
int editor_new_journal(struct editor *editor, const struct stat *archive_file, uint64_t hash,
                       struct journal *out, struct error *error);

/* ESTALE if another program has changed or replaced the archive. */
int editor_check_unchanged(const struct editor *editor, struct error *error);

bool editor_has_original(const struct editor *editor);

/* The archive as it was before any edit, for as long as the mutex is held. */
int editor_original(struct editor *editor, const struct archive **out, struct error *error);

/* Checks that an archive can be repacked and read back, without writing anything. */
int editor_rehearse(const struct archive *archive, struct error *error);

static inline const struct archive *editor_archive(const struct editor *editor)
{
    return editor->volume->archive;
}

static inline struct place editor_place(const struct editor *editor, const char *path)
{
    return (struct place){editor->volume->source, path};
}

static inline const struct pending *editor_pending(const struct editor *editor, const char *path)
{
    return pending_find(&editor->volume->pending, path);
}

static inline bool editor_is_removed(const struct editor *editor, const char *path)
{
    const struct pending *pending = editor_pending(editor, path);
    return pending && pending->kind == PENDING_REMOVED;
}
