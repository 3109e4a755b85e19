/* What an archive asks of its game's limits. A format lists the demands; whether they are too much,
 * and what is done then, is decided without knowing the game. */
#pragma once

#include "formats/base/array.h"
#include "formats/base/map.h"
#include "formats/core/archive.h"

/* `limits=off` lifts the refusals. */
extern const struct option_spec limits_option;
#define LIMITS_CURE "`-o limits=off` accepts it"
bool limits_apply(const struct archive *archive);

struct demand {
    /* What is limited, as messages have it: "entry 10, frame 5". It tells the demand from the
     * archive's others, and stays the same when the archive is edited. */
    const char *subject;

    uint64_t amount;
    uint64_t ceiling;
    const char *unit;        /* static, and singular: "byte" */
    const char *consequence; /* static: "the game exits when it plays the animation" */
    const char *cure;        /* static, or NULL: "shorten it" */

    /* The entries that count towards it, by index. Compacting them may make room. */
    uint32_t first_entry;
    uint32_t entry_count;

    /* Whether it is of one string of that entry, and the string's number. */
    bool is_of_piece;
    uint32_t piece;

    /* NULL, or the names of all archives that have a part in the limit, ended by NULL. The amounts
     * of their demands with this subject add up, and a change to any of them is weighed. */
    const char *const *sharers;
    bool adds_ceiling; /* to the other sharers'; otherwise they all state the same one */

    /* 0, or the size of the pages in which the game hands it out: each archive's amount counts as
     * the next multiple. */
    uint32_t granule;
};

/* Start it zeroed but for the siblings. */
struct demands {
    ARRAY_OF(struct demand) all;
    struct map places; /* in `all`, by subject */
    struct arena arena;

    /* Optional: a sibling in the state that is weighed along with the archive, or NULL. */
    const struct archive *(*find_sibling)(void *context, const char *name);
    void *context;
};

/* Words the subject and adds the demand, unless it is the archive's own and within its ceiling. */
int demands_add(struct demands *demands, struct demand demand, struct error *error,
                const char *subject, ...) PRINTF_LIKE(4);

/* All zero if there is none. */
struct demand demands_find(const struct demands *demands, const char *subject);

/* archive_sibling() for a demand that depends on another archive, as a string does on its font. */
int demands_sibling(const struct demands *demands, const struct archive *archive, const char *name,
                    const struct archive **sibling, struct error *error);

void demands_destroy(struct demands *demands);
