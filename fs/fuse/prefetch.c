#include "fs/fuse/prefetch.h"

#include "fs/fuse/transfer.h"
#include "fs/tree/order.h"

#include <stdlib.h>

#define PUSHED_PART_BYTES (256 * 1024)
#define PUSHED_FILE_BYTES_MAX (UINT64_C(32) << 20)

/* How far ahead: in proportion to what the program has gone through, so that one that stops wastes
 * little, and within a share of the cache, so that nothing is evicted before it is read. */
#define FILES_AHEAD_PER_FILE 4
#define FILES_AHEAD_MAX 8192
#define BYTES_AHEAD_MAX (UINT64_C(32) << 20)
#define BUDGET_SHARE 4

/* Stored files take no room in our cache, only in the kernel's, so they count for less. */
#define STORED_DISCOUNT 8

/* A push waits, unkillably, for a read of the same file that is under way. Were the daemon killed
 * just then, nobody would answer that read. So the files just before the reader are left to it,
 * or as many as keep it busy for so many bytes. */
#define FILES_LEFT_TO_READER 6
#define BYTES_LEFT_TO_READER (UINT64_C(2) << 20)

struct upcoming {
    struct tree_file file;
    uint64_t bytes_so_far; /* of this run's files, up to and including this one */
};

struct prefetcher {
    struct filesystem *filesystem;
    uint64_t bytes_ahead_max;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t news;
    bool stopping;

    /* A run is files that a program takes in order. They are numbered on through all runs, and
     * first <= asked <= made. */
    uint64_t first;
    _Atomic uint64_t asked; /* the latest that the kernel asked for */
    uint64_t pushed;
    uint64_t made;

    atomic_bool reads_whole; /* this run has come to the middle of a large file */
    bool may_push;
    bool may_make;
    struct upcoming ring[FILES_AHEAD_MAX];
};

static struct upcoming *numbered(struct prefetcher *prefetcher, uint64_t number)
{
    return &prefetcher->ring[number % FILES_AHEAD_MAX];
}

static bool follows(struct tree_file file, const struct catalog_node *node)
{
    return file.node && order_next_in_archive(&file) && file.node == node;
}

static bool must_make(struct prefetcher *prefetcher)
{
    uint64_t earned = (prefetcher->asked - prefetcher->first) * FILES_AHEAD_PER_FILE;
    uint64_t files = min_u64(earned + prefetcher->reads_whole, FILES_AHEAD_MAX - 1);
    uint64_t bytes = numbered(prefetcher, prefetcher->made)->bytes_so_far -
                     numbered(prefetcher, prefetcher->asked)->bytes_so_far;
    return prefetcher->may_make && prefetcher->made - prefetcher->asked < files &&
           bytes < prefetcher->bytes_ahead_max;
}

static bool must_push(const struct prefetcher *prefetcher)
{
    return prefetcher->may_push && prefetcher->pushed < prefetcher->made;
}

/* Pushing goes on after file `pushed`, or after those left to the reader if that is later. */
static void keep_clear_of_reader(struct prefetcher *prefetcher, uint64_t pushed)
{
    struct tree_file current = numbered(prefetcher, prefetcher->asked)->file;
    uint64_t size = prefetcher->reads_whole && current.node && content_is_stored(current.node)
                        ? item_entry(current.archive, current.node->item)->data.size
                        : 0;
    uint64_t left = min_u64(FILES_LEFT_TO_READER, BYTES_LEFT_TO_READER / (size + 1));
    prefetcher->pushed = max_u64(pushed, prefetcher->asked + left);
}

void prefetcher_notice(struct prefetcher *prefetcher, struct place place, bool is_read)
{
    struct tree_file file;
    if (!prefetcher || !order_find(place, &file))
        return;
    pthread_mutex_lock(&prefetcher->mutex);
    uint64_t number = prefetcher->asked;
    while (number <= prefetcher->made && numbered(prefetcher, number)->file.node != file.node)
        number++;
    if (number > prefetcher->made) {
        const struct upcoming *last = numbered(prefetcher, prefetcher->made);
        if (!follows(last->file, file.node)) {
            prefetcher->first = number;
            prefetcher->reads_whole = false;
        }
        *numbered(prefetcher, number) = (struct upcoming){file, last->bytes_so_far};
        prefetcher->made = number;
        prefetcher->may_make = true;
    }
    prefetcher->asked = number;
    keep_clear_of_reader(prefetcher, prefetcher->pushed);
    prefetcher->may_push |= is_read;
    if (must_make(prefetcher) || must_push(prefetcher))
        pthread_cond_signal(&prefetcher->news);
    pthread_mutex_unlock(&prefetcher->mutex);
}

void prefetcher_notice_range(struct prefetcher *prefetcher, uint64_t offset, uint64_t size,
                             uint64_t file_size)
{
    uint64_t middle = file_size / 2;
    if (!prefetcher || file_size <= PUSHED_PART_BYTES || offset > middle || middle - offset >= size)
        return;
    pthread_mutex_lock(&prefetcher->mutex);
    if (!prefetcher->reads_whole) {
        prefetcher->reads_whole = true;
        keep_clear_of_reader(prefetcher, prefetcher->asked);
        pthread_cond_signal(&prefetcher->news);
    }
    pthread_mutex_unlock(&prefetcher->mutex);
}

/* These three give a reference to the kernel's node, or NULL if it has none. */
static struct node *child_of(struct nodes *nodes, struct node *parent, const char *name)
{
    struct node *child = parent ? nodes_find(nodes, parent, name) : NULL;
    if (parent)
        nodes_forget(nodes, parent, 1);
    return child;
}

static struct node *node_of_source(struct nodes *nodes, const struct source *source)
{
    return source == nodes->root.source
               ? &nodes->root
               : child_of(nodes, node_of_source(nodes, source->parent), source->name);
}

static struct node *node_of_file(struct nodes *nodes, const struct source *source,
                                 const struct catalog_node *file)
{
    return child_of(nodes,
                    file->parent ? node_of_file(nodes, source, file->parent)
                                 : node_of_source(nodes, source),
                    file->name);
}

struct destination {
    struct fuse_session *session;
    fuse_ino_t id;
    uint64_t offset;
};

static void send_to_kernel(void *context, struct fuse_bufvec *part)
{
    const struct destination *to = context;
    fuse_lowlevel_notify_store(to->session, to->id, (off_t)to->offset, part, 0);
}

/* The start of a large file is left out. The reader must then ask for it, which tells us where it
 * is, and we give way before it gets to the part in hand. */
static void store_in_kernel(struct prefetcher *prefetcher, uint64_t number, const struct node *node,
                            struct data data)
{
    struct filesystem *filesystem = prefetcher->filesystem;
    struct destination to = {filesystem->session, nodes_id_of(&filesystem->nodes, node),
                             data.size > PUSHED_PART_BYTES ? PUSHED_PART_BYTES : 0};
    struct error ignored;
    if (to.offset > 0 && !prefetcher->reads_whole)
        return;
    filesystem->is_streaming = to.offset > 0;
    for (; to.offset < min_u64(data.size, PUSHED_FILE_BYTES_MAX) && prefetcher->asked < number;
         to.offset += PUSHED_PART_BYTES) {
        struct data part =
            data_slice(data, to.offset, min_u64(data.size - to.offset, PUSHED_PART_BYTES));
        if (transfer_data(part, send_to_kernel, &to, &ignored) != 0)
            break;
    }
    filesystem->is_streaming = false;
}

/* The next two are called with the mutex held, and give it up while they work: the kernel waits for
 * any read of the file that is under way. */
static void push_next(struct prefetcher *prefetcher)
{
    struct nodes *nodes = &prefetcher->filesystem->nodes;
    uint64_t number = prefetcher->pushed + 1;
    struct tree_file file = numbered(prefetcher, number)->file;
    pthread_mutex_unlock(&prefetcher->mutex);
    struct node *node = node_of_file(nodes, file.source, file.node);
    struct reader reader;
    struct error ignored;
    if (node && reader_open_file(&reader, file.archive, file.node, &ignored) == 0) {
        store_in_kernel(prefetcher, number, node, reader.data);
        reader_close(&reader);
    }
    if (node)
        nodes_forget(nodes, node, 1);
    pthread_mutex_lock(&prefetcher->mutex);
    /* Only a file that was listed with its size has an inode to push to. */
    if (node)
        prefetcher->pushed = max_u64(prefetcher->pushed, number);
    else
        prefetcher->may_push = false;
}

static void make_next(struct prefetcher *prefetcher)
{
    uint64_t number = prefetcher->made + 1;
    struct upcoming next = *numbered(prefetcher, prefetcher->made);
    pthread_mutex_unlock(&prefetcher->mutex);
    bool exists = order_next_in_game(prefetcher->filesystem->game, &next.file);
    pthread_mutex_lock(&prefetcher->mutex);
    if (prefetcher->made + 1 != number)
        return;
    prefetcher->may_make = exists;
    if (!exists)
        return;
    /* It joins the run before it is made, so that a reader who gets there first is seen to follow.
     */
    *numbered(prefetcher, ++prefetcher->made) = next;
    pthread_mutex_unlock(&prefetcher->mutex);
    struct content_facts facts = {0};
    struct error ignored;
    int status = content_facts(next.file.archive, next.file.node, false, &facts, &ignored);
    pthread_mutex_lock(&prefetcher->mutex);
    if (status == 0 && prefetcher->made == number)
        numbered(prefetcher, number)->bytes_so_far +=
            facts.size / (content_is_stored(next.file.node) ? STORED_DISCOUNT : 1);
}

static void *run_prefetcher(void *context)
{
    struct prefetcher *prefetcher = context;
    pthread_mutex_lock(&prefetcher->mutex);
    while (!prefetcher->stopping) {
        if (must_push(prefetcher))
            push_next(prefetcher);
        else if (must_make(prefetcher))
            make_next(prefetcher);
        else
            pthread_cond_wait(&prefetcher->news, &prefetcher->mutex);
    }

    pthread_mutex_unlock(&prefetcher->mutex);
    return NULL;
}

struct prefetcher *prefetcher_start(struct filesystem *filesystem)
{
    struct prefetcher *prefetcher = calloc(1, sizeof *prefetcher);
    if (!prefetcher)
        return NULL;
    prefetcher->filesystem = filesystem;
    prefetcher->bytes_ahead_max = min_u64(
        cache_counters(filesystem->game->cache).budget_bytes / BUDGET_SHARE, BYTES_AHEAD_MAX);
    pthread_mutex_init(&prefetcher->mutex, NULL);
    pthread_cond_init(&prefetcher->news, NULL);
    if (pthread_create(&prefetcher->thread, NULL, run_prefetcher, prefetcher) == 0)
        return prefetcher;
    free(prefetcher);
    return NULL;
}

void prefetcher_stop(struct prefetcher *prefetcher)
{
    if (!prefetcher)
        return;
    pthread_mutex_lock(&prefetcher->mutex);
    prefetcher->stopping = true;
    pthread_cond_signal(&prefetcher->news);
    pthread_mutex_unlock(&prefetcher->mutex);
    pthread_join(prefetcher->thread, NULL);
}

void prefetcher_destroy(struct prefetcher *prefetcher)
{
    free(prefetcher);
}
