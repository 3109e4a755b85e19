/* What the user is told: of single edits by `status`, and of a command as it ends. */
#pragma once

#include "fs/change/editor.h"

/* Lines for the user. A command has failed if it has complaints. Start it zeroed. */
struct messages {
    struct buffer news;
    struct buffer complaints;
};

void messages_destroy(struct messages *messages);

/* Destroys them too. A new object with the printable arrays "news" and "complaints". */
json_t *messages_finish(struct messages *messages);

/* Replaces any earlier remark on `path` with these notes, or if they are empty with nothing. */
void remark_accepted(struct editor *editor, const char *path, const char *notes);

/* Remarks on a refusal, keeps `content` under refused/, and tells the log. `error` gains where the
 * bytes went. False if they could not be kept. */
bool remark_refused(struct editor *editor, const char *path, struct data content,
                    struct error *error);

/* Adds further reasons, one to a line, to the refusal of `path`. */
void remark_faults(struct editor *editor, const char *path, struct buffer *faults);

/* Drops those on `path`, on its files and on its folder. */
void remarks_forget(struct editor *editor, const char *path);

bool remark_is_refusal(const struct editor *editor, const char *path);

/* Why the last repack failed, or with NULL that it did not. */
void remark_failure(struct editor *editor, const char *reason);

/* A new object with the empty arrays "pending", "altered", "refused" and "failed". */
json_t *remarks_start_report(void);
void remarks_add_to_report(const struct editor *editor, json_t *report);

/* A path in the volume's tree as the game's tree has it; for "", the archive's name. */
struct path path_in_game(const struct volume *volume, const char *path);
