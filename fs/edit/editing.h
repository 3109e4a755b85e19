/* Editing a game: its archives' editors, the locks that keep other writers out, and the timer that
 * repacks after a pause. Safe from any thread; takes editors' mutexes itself. */
#pragma once

#include "fs/edit/editor.h"

struct editing;

struct editing_settings {
    bool all_or_nothing; /* see struct editor */

    /* NULL to edit the game itself. Otherwise the game is only read, and edits are held in this
     * empty folder. */
    const char *detached_folder;
};

/* Takes the locks, and applies what earlier processes left in journals. */
int editing_begin(struct game *game, struct editing_settings settings, struct editing **out,
                  struct error *error);

/* Commits nothing: what is journaled stays so. */
void editing_end(struct editing *editing);

/* The archive's editor, with its mutex taken. Give it back with editing_release(). */
int editing_acquire(struct editing *editing, struct volume *volume, struct editor **out,
                    struct error *error);
void editing_release(struct editor *editor);

/* Visits each editor with its mutex held. */
typedef void editing_visitor(void *context, struct editor *editor);
void editing_each(struct editing *editing, editing_visitor *visit, void *context);

/* Settles and repacks every archive. Each refusal or failure adds a line to `complaints`; returns
 * whether there was none. */
bool editing_commit(struct editing *editing, struct buffer *complaints);

/* From now on, repacks an archive once it has been left alone for a moment. */
int editing_start_timer(struct editing *editing, struct error *error);

/* For a reader: warns of each archive whose journal holds edits that it will not see. */
void editing_warn_of_journals(struct game *game);
