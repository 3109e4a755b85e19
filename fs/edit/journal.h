/* A file of checksummed records that is only ever appended to. Each is a JSON object with bytes
 * attached; the first says which file on disk the rest applies to. Lock it yourself. */
#pragma once

#include "fs/edit/state.h"

#include <jansson.h>

#define JOURNAL_VERSION 1

struct journal {
    struct store *store; /* NULL if there is none yet */
    uint64_t generation; /* the N of journal-N */
    uint64_t size;
    uint64_t archive_hash; /* 0 unless we wrote the archive */
};

struct path journal_path(const char *state_folder, uint64_t generation);

/* Appends the generations found in the folder, as uint64_t, newest first. */
int journal_generations(const char *state_folder, struct buffer *out, struct error *error);

/* Makes a journal for the file that `archive` describes; `header` is given its version and that
 * file's identity. It is synced, folder included. */
int journal_create(const struct state *state, struct store_pool *stores, uint64_t generation,
                   const struct stat *archive, json_t *header, struct journal *out,
                   struct error *error);

/* Opens one and reads its header: EBADMSG or ENODATA if it has none. Release the store and the
 * header whatever the result. */
int journal_open(struct store_pool *stores, const char *folder, uint64_t generation,
                 enum store_use use, struct journal *journal, json_t **header, struct error *error);

/* For one that was just opened: whether it has more than a header without pending items. */
bool journal_holds_edits(const struct journal *journal, const json_t *header);

void journal_remove(const char *state_folder, uint64_t generation);

/* 0 if the header belongs to that file, ESTALE if to another, EPROTO if to a later relicfs. */
int journal_check_header(const json_t *header, const struct store *archive, struct error *error);

/* The header's "hash" of that file, or 0. */
uint64_t journal_archive_hash(const json_t *header);

/* Where the next record's bytes will start. */
uint64_t journal_next_payload(const struct journal *journal);

/* On failure the journal is as it was. */
int journal_append(struct journal *journal, const json_t *record, struct data payload, bool sync,
                   struct error *error);
int journal_sync(const struct journal *journal, struct error *error);

/* Reads the record at journal->size and moves past it; the caller releases it. ENODATA at the end,
 * or at a last record that a crash cut short; EBADMSG at one that is damaged. */
int journal_read(struct journal *journal, json_t **record, struct error *error);

/* Drops all after journal->size. */
int journal_cut(const struct journal *journal, struct error *error);
