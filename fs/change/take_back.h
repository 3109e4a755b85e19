/* What the revert of a path does about changes that wait for a commit: those at and below the path
 * are taken back, and so are moves away from there. */
#pragma once

#include "fs/change/editor.h"

struct take_back {
    struct editor *editor;
    const char *path;
    const char *named; /* the same, or where a waiting move has put it */
};

/* Refuses to return a frame to a folder that would stay moved or removed. */
int take_back_check_folders(struct take_back taking, struct error *error);

/* Refuses if a file that stays pending, even one that is still being written, would take the place
 * of one that comes back in `reverted`. */
int take_back_check_names(struct take_back taking, const struct archive *reverted,
                          struct error *error);

bool take_back_has_any(struct take_back taking);

/* Keeps and names the files that this drops. Nothing else may be staged. */
int take_back_accept(struct take_back taking, struct buffer *news, struct error *error);
