/* The one writer of an archive. Changes are first *staged*, which nobody else sees. What is staged
 * is then accepted into the journal, repacked as a version, or discarded. Hold the editor, as
 * editing.h says, for all of this. */
#pragma once

#include "formats/core/edit.h"
#include "fs/change/trail.h"
#include "fs/state/history.h"
#include "fs/state/journal.h"
#include "fs/tree/tree.h"

struct editor;

/* With a `scratch` folder the archive's own state is only read. Writes nothing. */
int editor_open(struct volume *volume, const char *scratch, struct editor **out,
                struct error *error);

/* What is journaled stays so. */
void editor_close(struct editor *editor);

void editor_lock(struct editor *editor);
void editor_unlock(struct editor *editor);

struct volume *editor_volume(const struct editor *editor);
struct state *editor_state(struct editor *editor);
struct history *editor_history(struct editor *editor);
const struct journal *editor_journal(const struct editor *editor);

/* By path: what `status` says of single files. See remarks.h. */
json_t *editor_remarks(const struct editor *editor);

/* With all that is staged; NULL while the file is damaged. */
const struct archive *editor_archive(const struct editor *editor);

/* As its file has it. */
const struct archive *editor_on_disk(const struct editor *editor);

/* The pending changes that have been accepted. */
const struct pending_list *editor_pending_list(const struct editor *editor);

/* The pending file or folder whose path is this one apart from ASCII case, or NULL. */
const struct pending *editor_pending_any_case(const struct editor *editor, const char *path);

/* The steps of the trail that no version has yet. */
const json_t *editor_new_steps(const struct editor *editor);

/* Those that are staged, or NULL. */
const json_t *editor_staged_steps(const struct editor *editor);

/* trail_has_other_views(), with what is staged. */
bool editor_has_other_views(struct editor *editor, const char *key, const char *entry);

/* These last until the next repack. The original is the file on disk if there are no versions, and
 * for an archive that a mod has added, that mod's. */
int editor_trail(struct editor *editor, const struct trail **out, struct error *error);
int editor_original(struct editor *editor, const struct archive **out, struct error *error);

/* Opens a version, which must not outlast the arena. Release it with archive_put(). */
int editor_open_version(struct editor *editor, size_t number, struct arena *arena,
                        const struct archive **out, struct error *error);

/* The first to pass the test among the original, the last one found and so many of the newest
 * versions; or NULL. It lasts until the next search or repack. */
typedef bool archive_test(const struct archive *archive, void *context);
const struct archive *editor_find_version(struct editor *editor, size_t newest, archive_test *test,
                                          void *context);

/* ESTALE if another program has changed the archive. With `thorough`, a small one is read.
 * EBUSY if its last version has not reached it, since that version ends the journal. */
int editor_check_unchanged(const struct editor *editor, bool thorough, struct error *error);

/* Applies an edit. What it has in memory goes to the journal's file, so that any number fit. */
int editor_stage_edit(struct editor *editor, struct edit *edit, struct error *error);

/* Goes on with another state of the archive, which must be of the same file to be accepted. */
void editor_stage_archive(struct editor *editor, const struct archive *archive);

/* Copies a saved file to the journal, for edits to refer to and for the day that they cannot be
 * applied. So is its `base`, which may be empty. */
int editor_stage_file(struct editor *editor, const char *path, struct data content,
                      struct data base, struct span *copy, struct error *error);

void editor_stage_pending(struct editor *editor, struct pending pending);

/* Whether the stage changes what is pending at `path`, as a rename does for its source. */
bool editor_restages(const struct editor *editor, const char *path);

/* Drops what is pending at and below `path`, but for scratch files. */
void editor_stage_clearing(struct editor *editor, const char *path);

/* A step of the trail. `path` is what the tree calls the file, and may be NULL. */
void editor_stage_step(struct editor *editor, const char *key, const char *entry, const char *path);

void editor_drop_steps(struct editor *editor);

/* What only a repack can keep. */
struct repack_extras {
    size_t version; /* to return to, in place of the staged archive; or NO_VERSION */
    enum plain {
        PLAIN_NONE,
        PLAIN_FILE, /* `content` takes the place of the file, and no archive is staged */
        PLAIN_ABSENT
    } plain;
    struct data content;
    bool commits;     /* the pending changes are part of it */
    bool moves_room;  /* it has pictures re-encoded to make room, or back as they were */
    bool lacks_room;  /* so it cannot be repacked */
    json_t *delivery; /* a string of what folders have brought, or NULL; the editor releases it */
};

struct repack_extras *editor_extras(struct editor *editor);

/* Lets the archive's siblings, and so readers, see what is staged. */
void editor_show(struct editor *editor);

/* Journals what is staged and shows it. A failure discards it. */
int editor_accept(struct editor *editor, struct error *error);

void editor_discard(struct editor *editor);

/* For repack.c. Whether the archive differs from its file, and whether its keys do. */
bool editor_is_edited(const struct editor *editor);
bool editor_has_new_keys(const struct editor *editor);

/* The file with all that is staged, and whether there is to be none. */
int editor_content(struct editor *editor, struct arena *arena, struct data *out,
                   struct error *error);
bool editor_is_absent(const struct editor *editor);

/* Sets "steps", and "keys" and "delivery" if need be, for the version that is staged. */
int editor_describe(struct editor *editor, json_t *details, struct error *error);

/* Goes on with a new file, which holds all that was staged and journaled; with a NULL `file`, with
 * the old one and none of that. A NULL `archive` is opened from the file. */
int editor_adopt(struct editor *editor, struct store *file, const struct archive *archive,
                 struct error *error);

/* For recover.c. Takes over the journal, whose records are staged; with no file, starts afresh
 * after that generation. */
int editor_resume(struct editor *editor, struct journal journal, struct error *error);

/* The file or folder of the staged archive, whatever is pending there; or NULL. */
static inline const struct catalog_node *editor_node(const struct editor *editor, const char *path)
{
    const struct archive *archive = editor_archive(editor);
    return archive && path ? catalog_lookup(archive, path, false) : NULL;
}

static inline const struct pending *editor_pending(const struct editor *editor, const char *path)
{
    return pending_find(editor_pending_list(editor), path);
}

static inline bool editor_is_removed(const struct editor *editor, const char *path)
{
    const struct pending *pending = editor_pending(editor, path);
    return pending && pending->kind == PENDING_REMOVED;
}

/* A folder that was moved onto an animation hides its frames, so a file there is a new one. */
static inline bool editor_is_covered(const struct editor *editor, const char *path)
{
    const struct pending *folder = editor_pending(editor, path_folder(path).text);
    return folder && folder->kind == PENDING_FOLDER && path_depth(path) > 2;
}

static inline struct game *editor_game(const struct editor *editor)
{
    return editor_volume(editor)->game;
}

static inline const char *editor_label(const struct editor *editor)
{
    return editor_volume(editor)->label;
}
