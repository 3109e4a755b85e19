/* A change says: this key, this new content or removal, in place of this base. Saves, commits,
 * `pack`, `revert`, `undo` and recovery all make changes, and apply.h applies them. */
#pragma once

#include "formats/text/bad_lines.h"
#include "fs/change/editor.h"
#include "fs/tree/first_game.h"

#define NO_FRAME UINT32_MAX

enum base_kind {
    BASE_NOW,    /* whatever the archive has */
    BASE_ABSENT, /* there was no such file */
    BASE_KNOWN
};

struct base {
    enum base_kind kind;
    uint64_t fingerprint; /* content_fingerprint() of the file then, or its plain hash */
    const char *text;     /* a file of many pieces as it was then, or NULL if that is not known */
};

enum file_action {
    FILE_KEEP,
    FILE_PUT,
    FILE_DROP
};

/* A change's file, or one of the frames in its folder. */
struct changed_file {
    enum file_action action;
    const char *name; /* of a frame */
    uint32_t frame;   /* of the archive, which it keeps, replaces or drops; or NO_FRAME */
    struct base base;
    bool has_content; /* even one that is kept may: it is needed if the archive has lost it */
    struct data content;
    const char *attribute; /* as in new_frame */
    bool awaits_palette;   /* see judge_recolouring() */
};

enum change_kind {
    CHANGE_FILE,     /* gives one file its content, name or attribute, or makes it */
    CHANGE_FRAMES,   /* the same for a folder of frames */
    CHANGE_REMOVAL,  /* of a file or folder; its files give the bases */
    CHANGE_ORIGINAL, /* gives the entry whose raw file has the key back its original bytes and name
                      */
    CHANGE_ENTRIES,  /* that were encoded earlier, from a journal */
    CHANGE_WHOLE,    /* of the game's file itself; its one file gives content, if any, and base */
    CHANGE_VERSION   /* gives the archive back one of its versions */
};

enum outcome {
    OUTCOME_LEFT, /* it means the same as its base, or as what the archive has */
    OUTCOME_TAKEN,
    OUTCOME_WAITS, /* a frame that can be taken, or fits, only with the rest of its folder */
    OUTCOME_REFUSED
};

/* Start it zeroed but for what the kind needs. */
struct change {
    enum change_kind kind;
    struct editor *editor;
    const char *key;   /* NULL for what is new */
    const char *path;  /* where its maker has it */
    const char *label; /* for messages, which the maker writes */

    const char *old_path;       /* where its maker had it before a rename, or NULL */
    const char *attribute;      /* the value for the format's attribute, or NULL */
    const char *base_attribute; /* as the format shows it; NULL for whatever the archive has */
    const json_t *dropped_rows; /* as in struct merge */
    const json_t *barred_rows;
    struct changed_file *files;
    size_t file_count;

    /* The files are the folder's frames from now on, in place of so many; 0 stands for any number.
     */
    bool sets_frames;
    uint32_t base_frame_count;
    bool frames_have_moved; /* in the archive, though it may have as many */

    bool wins; /* for its maker: a conflict is only an override */

    struct edit *entries;
    size_t version;
    uint64_t hash; /* of a whole file's content, or STORE_ABSENT_HASH */

    /* Set by changes_apply(). What conflicts is applied like the rest, and it is for the maker to
     * discard it or to name the overrides. */
    enum outcome outcome;
    bool is_put;             /* along with other pictures */
    bool garbles;            /* and is refused for that: its code page is not that of other text */
    struct buffer conflicts; /* a line for each */
    struct buffer remark;    /* why it was refused, or what was lost in taking it */
    struct buffer warning;   /* of its entry as a whole; ends the remark, unless it is one frame */
    struct buffer faults;    /* a line for each further reason to refuse it */
    struct buffer lines;     /* as in struct edit */
    struct bad_lines excesses; /* loadable.c's own */
    struct buffer next_base;   /* see struct merge */

    /* Its archive before the batch, and its file or folder there or NULL. */
    const struct archive *start;
    const struct catalog_node *was;
    struct first_game *first_game; /* its batch's */
};

/* Changes that are applied together. Start it zeroed. */
struct batch {
    ARRAY_OF(struct change) changes;
    bool is_mod; /* both as in struct merge */
    bool is_forced;
    bool may_wait;  /* see OUTCOME_WAITS */
    bool rehearses; /* refuses a change that leaves the archive unfit for a repack */

    /* The game's limits are weighed only after the last of a row of batches, for all of them. */
    struct batch *earlier;
    bool is_followed;

    void (*progress)(const char *label, size_t files_done);

    struct arena arena; /* for whatever the changes refer to */
    ARRAY_OF(struct store *) stores;
    struct first_game *first_game;
};

/* Copies the change's strings and its array of files. */
int batch_add(struct batch *batch, struct change change, struct error *error);

/* The content of a file on disk, for as long as the batch lasts. */
int batch_open(struct batch *batch, struct store_pool *stores, const char *path, enum store_use use,
               struct data *out, struct error *error);

void batch_destroy(struct batch *batch);

/* The path of a node, and its key. */
struct path path_of_node(const struct catalog_node *node);
struct path key_of_node(const struct archive *archive, const struct catalog_node *node);
struct path key_of_raw_file(const struct archive *archive, const struct item *item);

/* What the change is about in its editor's archive as that is now, or NULL. */
const struct catalog_node *change_node(const struct change *change);

/* The change's file in `node`, which is that file or its folder of frames; or NULL. */
const struct catalog_node *change_file_in(const struct archive *archive,
                                          const struct catalog_node *node,
                                          const struct changed_file *file);

/* Whether it gives content, as against only a name or an attribute. */
bool change_puts_content(const struct change *change);

/* Whether it is a single frame, saved apart from the rest of its folder. */
static inline bool change_is_lone_frame(const struct change *change)
{
    return change->kind == CHANGE_FILE && change->was && change->was->parent->item;
}

/* Adds to a remark or warning, after any that it holds. */
static inline void change_say(struct buffer *said, const char *text)
{
    if (*text)
        buffer_printf(said, "%s%s", said->size ? "; " : "", text);
}

/* Whether a status tells of the machine, as against a verdict on a change. */
static inline bool status_blames_machine(int status)
{
    return status == -EIO || status == -EMFILE || status == -ENFILE;
}

/* For an edit of `node`, which is what the change is about or one of its frames. */
struct first_picture change_first_picture(const struct change *change,
                                          const struct catalog_node *node);
