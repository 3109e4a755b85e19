/* One edit, as a few bytes of an input describe it. Pictures are painted here and then encoded,
 * since mutated PNG files would stop at their checksums. */
#pragma once

#include "tests/fuzz/scene.h"

enum action {
    ACTION_NONE,
    ACTION_PAINT,  /* over a picture, or a raw file that is a PNG */
    ACTION_SPLICE, /* into any other file */
    ACTION_CREATE,
    ACTION_REMOVE,
    ACTION_RENAME,
    ACTION_SET_FRAMES,
    ACTION_SET_ATTRIBUTE,
    ACTION_COUNT
};

enum {
    STEP_IN_COLOUR = 1, /* as RGBA */
    STEP_RESIZES = 2,
    STEP_RECOLOURS = 4,    /* with another palette */
    STEP_IN_RAW = 8,       /* rather than in a view */
    STEP_WATCHES_ALL = 16, /* and compares what the other files look like */
    STEP_NEW_FOLDER = 32
};

/* Any value is valid. */
struct step {
    uint8_t action;
    uint8_t file;
    uint8_t flags;
    uint8_t left, top, width, height; /* what is painted or spliced, or a new size */
    uint8_t run;                      /* pixels or frames in a row */
    uint8_t source;                   /* where in the material it starts */
};

/* Takes pixels, names and text from `material`. */
void step_take(struct scene *scene, struct step step, struct bytes material);

/* Saves over a file; false if that is refused. With `watch_all`, no other view may change. */
bool step_save(struct scene *scene, const struct catalog_node *file, struct bytes content,
               bool watch_all);
