#include "fs/fuse/prefetch.h"

#include <stdlib.h>

#define FILE_BYTES_MAX (128 * 1024)
#define FIRST_WINDOW_FILES 16
#define WINDOW_FILES_MAX 4096
#define WINDOW_BYTES_MAX (32 * 1024 * 1024)

struct prefetcher {
    struct filesystem *filesystem;
    pthread_t thread;
    struct buffer bytes;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t news;
    bool stopping;
    bool stopped;
    struct node *folder; /* held */
    size_t last_asked;   /* positions as in struct node */
    size_t next;
    size_t end;
    size_t window;
    uint64_t bytes_ahead;
};

void prefetcher_notice(struct prefetcher *prefetcher, struct node *file)
{
    if (!prefetcher)
        return;
    struct nodes *nodes = &prefetcher->filesystem->nodes;
    pthread_mutex_lock(&nodes->mutex);
    size_t position = file->position;
    pthread_mutex_unlock(&nodes->mutex);
    if (position == 0)
        return;

    pthread_mutex_lock(&prefetcher->mutex);
    if (prefetcher->folder == file->parent && position > prefetcher->last_asked &&
        position <= prefetcher->next + 1) {
        prefetcher->window =
            (size_t)min_u64(prefetcher->window * 2 + FIRST_WINDOW_FILES, WINDOW_FILES_MAX);
        pthread_cond_signal(&prefetcher->news);
    } else {
        nodes_hold(nodes, file->parent);
        if (prefetcher->folder)
            nodes_forget(nodes, prefetcher->folder, 1);
        prefetcher->folder = file->parent;
        prefetcher->window = prefetcher->next = 0;
    }
    prefetcher->last_asked = position;
    prefetcher->next = (size_t)max_u64(prefetcher->next, position);
    prefetcher->end = position + prefetcher->window;
    prefetcher->bytes_ahead = 0;
    pthread_mutex_unlock(&prefetcher->mutex);
}

static bool has_work(const struct prefetcher *prefetcher)
{
    return !prefetcher->stopping && prefetcher->next < prefetcher->end &&
           prefetcher->bytes_ahead < WINDOW_BYTES_MAX;
}

/* No lock may be held: the kernel waits for any read of the file that is under way. */
static void push(struct prefetcher *prefetcher, struct node *file)
{
    struct filesystem *filesystem = prefetcher->filesystem;
    struct node_place at;
    struct reader reader;
    struct error ignored;
    if (nodes_place(&filesystem->nodes, file, NULL, &at) != 0 ||
        tree_open(filesystem->game, at.place, &reader) != 0)
        return;
    prefetcher->bytes.size = 0;
    if (data_load(reader.data, &prefetcher->bytes, &ignored) == 0) {
        struct fuse_bufvec vector = FUSE_BUFVEC_INIT(prefetcher->bytes.size);
        vector.buf[0].mem = prefetcher->bytes.at;
        fuse_lowlevel_notify_store(filesystem->session, nodes_id_of(&filesystem->nodes, file), 0,
                                   &vector, FUSE_BUF_NO_SPLICE);
    }
    reader_close(&reader);
}

struct run {
    struct prefetcher *prefetcher;
    struct node *folder;
    size_t next;
};

static bool visit_child(void *context, const char *name, const struct facts *facts, size_t next)
{
    struct run *run = context;
    struct prefetcher *prefetcher = run->prefetcher;
    bool is_small =
        facts->complete && !facts->is_folder && facts->size > 0 && facts->size <= FILE_BYTES_MAX;
    pthread_mutex_lock(&prefetcher->mutex);
    bool goes_on =
        has_work(prefetcher) && prefetcher->folder == run->folder && prefetcher->next == run->next;
    if (goes_on) {
        prefetcher->next = run->next = next;
        prefetcher->bytes_ahead += is_small ? facts->size : 0;
    } else {
        run->folder = NULL;
    }
    pthread_mutex_unlock(&prefetcher->mutex);

    struct nodes *nodes = &prefetcher->filesystem->nodes;
    struct node *file = goes_on && is_small ? nodes_find(nodes, run->folder, name) : NULL;
    if (file) {
        push(prefetcher, file);
        nodes_forget(nodes, file, 1);
    }
    return goes_on;
}

static void *run_prefetcher(void *context)
{
    struct prefetcher *prefetcher = context;
    struct filesystem *filesystem = prefetcher->filesystem;
    pthread_mutex_lock(&prefetcher->mutex);
    while (!prefetcher->stopping) {
        if (!has_work(prefetcher)) {
            pthread_cond_wait(&prefetcher->news, &prefetcher->mutex);
            continue;
        }
        struct node *folder = prefetcher->folder;
        struct run run = {prefetcher, folder, prefetcher->next};
        struct node_place at;
        nodes_hold(&filesystem->nodes, folder);
        pthread_mutex_unlock(&prefetcher->mutex);
        if (nodes_place(&filesystem->nodes, folder, NULL, &at) == 0)
            tree_list(filesystem->game, at.place, run.next, visit_child, &run);
        pthread_mutex_lock(&prefetcher->mutex);
        bool reached_the_end = run.folder == prefetcher->folder;
        if (reached_the_end)
            prefetcher->end = 0;
        nodes_forget(&filesystem->nodes, folder, 1);
    }
    prefetcher->stopped = true;
    pthread_mutex_unlock(&prefetcher->mutex);
    return NULL;
}

struct prefetcher *prefetcher_start(struct filesystem *filesystem)
{
    struct prefetcher *prefetcher = malloc(sizeof *prefetcher);
    if (!prefetcher)
        return NULL;
    *prefetcher = (struct prefetcher){.filesystem = filesystem,
                                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                                      .news = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&prefetcher->thread, NULL, run_prefetcher, prefetcher) == 0)
        return prefetcher;
    free(prefetcher);
    return NULL;
}

bool prefetcher_has_stopped(struct prefetcher *prefetcher)
{
    if (!prefetcher)
        return true;
    pthread_mutex_lock(&prefetcher->mutex);
    prefetcher->stopping = true;
    pthread_cond_signal(&prefetcher->news);
    bool stopped = prefetcher->stopped;
    pthread_mutex_unlock(&prefetcher->mutex);
    return stopped;
}

void prefetcher_destroy(struct prefetcher *prefetcher)
{
    if (!prefetcher)
        return;
    pthread_join(prefetcher->thread, NULL);
    buffer_destroy(&prefetcher->bytes);
    free(prefetcher);
}
