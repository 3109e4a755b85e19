/* A file that is only ever appended to, in checksummed records: each a JSON object with bytes
 * attached. Journals and histories are such files. Lock it yourself. */
#pragma once

#include "formats/base/data.h"

#include <jansson.h>

struct record_file {
    struct store *store;  /* NULL if there is no file */
    bool checks_attached; /* the checksums cover the attached bytes too; set it first */
    uint64_t size;        /* of the records that have been read or written */
    uint64_t attached;    /* bytes since then, which the next record will have */
};

/* Each leaves the store for the caller to release. The second makes a file that must not exist. */
int record_open(struct record_file *file, struct store_pool *stores, const char *path,
                enum store_use use, struct error *error);
int record_create(struct record_file *file, struct store_pool *stores, const char *path,
                  struct error *error);

/* Reads the next record, which the caller releases. ENODATA at the end, or at a last record that
 * was never finished; EBADMSG at one that is damaged. */
int record_read(struct record_file *file, json_t **record, struct error *error);

/* The same, but puts the JSON in place of what the buffer holds. Parsing is most of the cost. */
int record_read_text(struct record_file *file, struct buffer *json, struct error *error);

/* What lies past the records that were read: nothing, unless a record was begun there. */
int record_rest(const struct record_file *file, struct data *rest, struct error *error);

/* Where the next attached byte will be. */
uint64_t record_position(const struct record_file *file);

/* Writes bytes for the next record. They can be read at once. */
int record_attach(struct record_file *file, struct data data, struct error *error);

/* Ends a record. On failure there is none. */
int record_append(struct record_file *file, const json_t *record, bool sync, struct error *error);

/* Drops all past the records of `size` bytes and so many attached ones. */
int record_cut(struct record_file *file, uint64_t size, uint64_t attached, struct error *error);

/* A number of 64 bits as 16 hexadecimal digits, and back: 0 from anything but a string. */
json_t *json_of_hash(uint64_t hash);
uint64_t hash_of_json(const json_t *digits);

/* Adds to the object's array of that key, which is made if need be. Takes over `value`. */
bool json_append_to(json_t *object, const char *key, json_t *value);
