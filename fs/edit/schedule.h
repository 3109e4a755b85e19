/* The timer that repacks an archive once it has been left alone for a moment. */
#pragma once

#include "fs/edit/editor.h"

struct schedule {
    pthread_mutex_t mutex; /* guards the rest; may be taken with an editor's held */
    pthread_cond_t news;
    TAILQ_HEAD(, editor) due; /* soonest first */
    bool runs;
    pthread_t thread;
};

void schedule_init(struct schedule *schedule);
int schedule_start(struct schedule *schedule, struct error *error);

/* Starts the editor's pause anew. Does nothing before schedule_start(). */
void schedule_repack(struct schedule *schedule, struct editor *editor);

/* Waits for a repack that is under way, and drops those that are not. */
void schedule_destroy(struct schedule *schedule);
