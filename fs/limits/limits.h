/* Weighs what archives demand against their game's limits, and finds the room that re-encoding
 * pictures would make. It changes nothing and needs no editor. */
#pragma once

#include "formats/core/demands.h"
#include "formats/core/edit.h"
#include "fs/tree/volume.h"

/* In the order in which they lend room. */
enum role {
    ROLE_CHANGED,
    ROLE_REPAID,   /* a sharer that was given back the room it had lent */
    ROLE_SHARER,   /* of a limit with one that is changed */
    ROLE_RETURNED, /* to one of its versions, so only what it shares with others is weighed */
    ROLE_COUNT
};

enum moment {
    MOMENT_NEXT, /* as it is to be, with the room made so far */
    MOMENT_ON_DISK,
    MOMENT_ORIGINAL,
    MOMENT_COUNT
};

struct party {
    const struct scales *scales;
    struct volume *volume;
    enum role role;
    bool may_lend;
    bool is_short;    /* of room, under a limit that it has a part in */
    struct edit room; /* the re-encoded entries */

    struct weighed {
        const struct archive *archive;
        struct demands demands;
        bool is_opened;
        bool is_listed;
        bool is_in_use; /* so whoever goes through the demands is to destroy them if they lapse */
    } at[MOMENT_COUNT];
};

/* A limit that is passed. */
struct excess {
    struct party *party; /* the changed one that has grown most */

    /* As in its demand; but for the cure, all zero if it has none. */
    uint32_t first_entry;
    uint32_t entry_count;
    bool is_of_piece;
    uint32_t piece;
    const char *cure;

    enum verdict {
        VERDICT_REFUSED,
        VERDICT_ROOM,     /* re-encoding makes enough */
        VERDICT_AS_IT_WAS /* the originals, or the files on disk, take as much */
    } verdict;
    const char *message;
};

/* Start it zeroed but for the settings. */
struct scales {
    bool makes_room;  /* fills in the parties' `room`, where otherwise it is only found */
    bool only_checks; /* judges the files on disk, so neither they nor re-encoding are an excuse */
    bool renews_room; /* the files on disk are no excuse, since a lender may have been replaced */
    bool writes_copy; /* so archives that are read-only can lend */

    ARRAY_OF(struct party *) parties;
    ARRAY_OF(struct excess) excesses;
    struct arena arena;
};

/* Adds an archive in the state that is to be weighed, unless it is under no limits. Add all before
 * the next call. */
int scales_add(struct scales *scales, struct volume *volume, const struct archive *archive,
               enum role role, struct error *error);

/* Adds the archives that share a limit with those, as readers see them. A sharer's own sharers are
 * added only once it has another role. */
int scales_add_sharers(struct scales *scales, struct error *error);

int scales_weigh(struct scales *scales, struct error *error);
void scales_destroy(struct scales *scales);

/* NULL if the archive is not weighed. */
struct party *scales_party(const struct scales *scales, const struct volume *volume);

/* Gives the party another state to be weighed in. */
void party_replace(struct party *party, const struct archive *archive);

/* The original, which lasts as long as the party; NULL if it cannot be read. */
const struct archive *party_original(struct party *party);
