/* The MQDB container: records, their table of contents (TOC) and their names. */
#pragma once

#include "formats/core/archive.h"

enum {
    MQDB_HEADER_BYTES = 28,
    MQDB_HEADER_VERSION = 8,
    MQDB_HEADER_TOC = 24,

    MQDB_RECORD_HEADER_BYTES = 28,
    MQDB_RECORD_ID = 8,
    MQDB_RECORD_SIZE = 12,
    MQDB_RECORD_ALLOCATED = 16,
    MQDB_RECORD_IN_USE = 20,

    MQDB_TOC_ROW_BYTES = 16,

    MQDB_ID_TOC = 0,
    MQDB_ID_KIND = 1,
    MQDB_ID_DBI_PALETTE = 2
};

#define MQDB_NONE UINT32_MAX

enum mqdb_kind {
    MQDB_FILES,    /* .ff and .wdt */
    MQDB_SOUNDS,   /* .wdb */
    MQDB_PICTURES, /* .dbi */
    MQDB_NAMELESS  /* anything else, such as a campaign package */
};

/* What differs between the kinds of archive: mostly the shape of the name list. */
struct mqdb_layout {
    enum mqdb_kind kind;
    const char *title;
    uint32_t first_entry_id; /* records below it are the container's own */
    uint32_t names_id;
    uint32_t head_bytes;
    bool counted; /* the head is the number of rows */
    uint32_t row_bytes;
    uint32_t id_offset;
    uint32_t name_offset;
    uint32_t name_bytes;
    uint32_t longest_name; /* that the game can hold */
};

/* A record or a free block of the file as it was opened. */
struct mqdb_slot {
    uint32_t id;
    uint32_t size;
    uint32_t allocated;
    uint32_t offset; /* of its header */
    uint32_t toc_row;
    uint32_t name_row; /* the first that has its id, or MQDB_NONE */
    bool free;
};

struct mqdb_container {
    const struct mqdb_layout *layout;
    struct mqdb_slot *slots; /* in file order */
    uint32_t slot_count;
    struct mqdb_slot **live; /* by id */
    uint32_t live_count;
    bool has_free_count; /* some tools leave filler in its place */
    struct bytes names;  /* the payload of the name list */
    uint32_t name_count;
    uint32_t highest_id; /* of any record, free block or name */
};

#define MQDB_NAME_CAPACITY 257

static inline const struct mqdb_container *mqdb_container(const struct archive *archive)
{
    return archive->container;
}

static inline struct data mqdb_slot_payload(struct data file, const struct mqdb_slot *slot)
{
    return data_slice(file, (uint64_t)slot->offset + MQDB_RECORD_HEADER_BYTES, slot->size);
}

static inline uint64_t mqdb_slot_end(const struct mqdb_slot *slot)
{
    return (uint64_t)slot->offset + MQDB_RECORD_HEADER_BYTES + slot->allocated;
}

/* The live record with that id, or NULL. */
struct mqdb_slot *mqdb_find_slot(const struct mqdb_container *container, uint32_t id);

/* One row of the name list: its bytes, its id, and a copy of its name. */
const uint8_t *mqdb_name_row(const struct mqdb_container *container, uint32_t row);
uint32_t mqdb_name_id(const struct mqdb_container *container, uint32_t row);
void mqdb_name_text(const struct mqdb_container *container, uint32_t row,
                    char name[MQDB_NAME_CAPACITY]);

/* The format's functions of the same names. */
int mqdb_open(struct data file, struct table_of_entries *table, struct error *error);
int mqdb_repack(const struct archive *archive, struct rope *out, struct error *error);
