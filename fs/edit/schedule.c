#include "fs/edit/schedule.h"

#include "fs/edit/draft.h"
#include "fs/edit/repack.h"

#define PAUSE_SECONDS 2

void schedule_init(struct schedule *schedule)
{
    *schedule = (struct schedule){0};
    pthread_mutex_init(&schedule->mutex, NULL);
    pthread_cond_init(&schedule->news, NULL);
    TAILQ_INIT(&schedule->due);
}

static void leave_queue(struct schedule *schedule, struct editor *editor)
{
    if (editor->is_due)
        TAILQ_REMOVE(&schedule->due, editor, due_link);
    editor->is_due = false;
}

void schedule_repack(struct schedule *schedule, struct editor *editor)
{
    pthread_mutex_lock(&schedule->mutex);
    if (schedule->runs) {
        if (TAILQ_EMPTY(&schedule->due))
            pthread_cond_signal(&schedule->news);
        leave_queue(schedule, editor);
        clock_gettime(CLOCK_MONOTONIC, &editor->due);
        editor->due.tv_sec += PAUSE_SECONDS;
        editor->is_due = true;
        TAILQ_INSERT_TAIL(&schedule->due, editor, due_link);
    }
    pthread_mutex_unlock(&schedule->mutex);
}

static bool has_come(struct timespec moment)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec != moment.tv_sec ? now.tv_sec > moment.tv_sec : now.tv_nsec >= moment.tv_nsec;
}

/* An editor that is passed over is scheduled again when its draft is closed. */
static void repack_when_idle(struct editor *editor)
{
    struct error error;
    pthread_mutex_lock(&editor->mutex);
    if (repack_is_needed(editor) && !draft_any_of_entry(editor) && repack_now(editor, &error) != 0)
        problems_log(&editor->volume->game->problems, "%s: not repacked: %s", editor->volume->label,
                     error.message);
    pthread_mutex_unlock(&editor->mutex);
}

static void *run_timer(void *context)
{
    struct schedule *schedule = context;
    pthread_mutex_lock(&schedule->mutex);
    while (schedule->runs) {
        struct editor *editor = TAILQ_FIRST(&schedule->due);
        struct timespec due = editor ? editor->due : (struct timespec){0};
        if (!editor) {
            pthread_cond_wait(&schedule->news, &schedule->mutex);
        } else if (!has_come(due)) {
            pthread_cond_clockwait(&schedule->news, &schedule->mutex, CLOCK_MONOTONIC, &due);
        } else {
            leave_queue(schedule, editor);
            pthread_mutex_unlock(&schedule->mutex);
            repack_when_idle(editor);
            pthread_mutex_lock(&schedule->mutex);
        }
    }
    pthread_mutex_unlock(&schedule->mutex);
    return NULL;
}

int schedule_start(struct schedule *schedule, struct error *error)
{
    schedule->runs = true;
    errno = pthread_create(&schedule->thread, NULL, run_timer, schedule);
    if (errno == 0)
        return 0;
    schedule->runs = false;
    return fail_errno(error, "cannot start a thread");
}

void schedule_destroy(struct schedule *schedule)
{
    pthread_mutex_lock(&schedule->mutex);
    bool timer_ran = schedule->runs;
    schedule->runs = false;
    pthread_cond_signal(&schedule->news);
    pthread_mutex_unlock(&schedule->mutex);
    if (timer_ran)
        pthread_join(schedule->thread, NULL);
    pthread_mutex_destroy(&schedule->mutex);
    pthread_cond_destroy(&schedule->news);
}
