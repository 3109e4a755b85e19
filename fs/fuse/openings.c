#include "fs/fuse/openings.h"

#include <stdlib.h>

static void destroy_opening(struct opening *opening, bool abandoned)
{
    if (!opening)
        return;
    if (opening->draft)
        draft_close(opening->draft, abandoned);
    reader_close(&opening->reader);
    free(opening);
}

/* Joins the node's opening, or failing that installs `fresh` (which may be NULL). */
static struct opening *join(struct filesystem *filesystem, struct node *node, struct opening *fresh)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    if (!node->opening && fresh) {
        node->opening = fresh;
        node->references++;
        /* The file may have been edited since the lookup. */
        if (!fresh->draft)
            node->facts = fresh->reader.facts;
    }
    struct opening *opening = node->opening;
    if (opening)
        opening->handles++;
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    if (opening != fresh)
        destroy_opening(fresh, true);
    return opening;
}

int openings_read(struct filesystem *filesystem, struct node *node)
{
    if (join(filesystem, node, NULL))
        return 0;
    struct node_place at;
    struct opening *fresh = calloc(1, sizeof *fresh);
    int status = fresh ? nodes_place(&filesystem->nodes, node, NULL, &at) : -ENOMEM;
    if (status == 0)
        status = tree_open(filesystem->game, at.place, &fresh->reader);
    if (status == 0)
        join(filesystem, node, fresh);
    else
        free(fresh);
    return status;
}

/* Succeeds if the opening that was joined is a draft; otherwise leaves it again. */
static int require_draft(struct filesystem *filesystem, struct node *node,
                         const struct opening *opening)
{
    if (opening->draft)
        return 0;
    openings_close(filesystem, node);
    return -ETXTBSY;
}

int openings_adopt(struct filesystem *filesystem, struct node *node, struct draft *draft)
{
    struct opening *fresh = calloc(1, sizeof *fresh);
    if (!fresh) {
        draft_close(draft, true);
        return -ENOMEM;
    }
    fresh->draft = draft;
    return require_draft(filesystem, node, join(filesystem, node, fresh));
}

static uint64_t key_of(const struct node *parent, const char *name)
{
    return bytes_hash((struct bytes){(const uint8_t *)name, strlen(name)}) ^ (uintptr_t)parent;
}

static struct reservation *find_reservation(struct filesystem *filesystem, pid_t thread,
                                            uint64_t key)
{
    for (size_t i = 0; i < RESERVATIONS_MAX; i++) {
        struct reservation *reservation = &filesystem->reservations[i];
        if (reservation->is_used && reservation->thread == thread && reservation->key == key)
            return reservation;
    }
    return NULL;
}

bool openings_is_reserved(struct filesystem *filesystem, pid_t thread, const struct node *parent,
                          const char *name)
{
    pthread_mutex_lock(&filesystem->mutex);
    bool is_reserved = find_reservation(filesystem, thread, key_of(parent, name)) != NULL;
    pthread_mutex_unlock(&filesystem->mutex);
    return is_reserved;
}

/* True the second time that a thread asks, which is the kernel's one retry. */
static bool may_write_now(struct filesystem *filesystem, struct node *node, pid_t thread)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    uint64_t key = key_of(node->parent, node->name);
    pthread_mutex_unlock(&filesystem->nodes.mutex);

    pthread_mutex_lock(&filesystem->mutex);
    struct reservation *reservation = find_reservation(filesystem, thread, key);
    if (reservation)
        reservation->is_used = false;
    else
        filesystem->reservations[filesystem->next_reservation++ % RESERVATIONS_MAX] =
            (struct reservation){true, thread, key};
    pthread_mutex_unlock(&filesystem->mutex);
    return reservation != NULL;
}

static int open_draft(struct filesystem *filesystem, struct node *node, bool truncate)
{
    struct node_place at;
    struct editor *editor = NULL;
    struct draft *draft = NULL;
    struct error error;
    int status = nodes_place(&filesystem->nodes, node, NULL, &at);
    if (status == 0)
        status = filesystem_editor(filesystem, at.place, &editor);
    if (status != 0)
        return status;
    status = draft_open(editor, at.place.path, truncate, &draft, &error);
    editing_release(editor);
    if (status != 0) {
        problems_log(&filesystem->game->problems, "%s: %s", at.place.path, error.message);
        return status;
    }
    /* An open through /proc/self/fd comes back with no lookup, on the listed node. */
    pthread_mutex_lock(&filesystem->nodes.mutex);
    node->is_listed = false;
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    return openings_adopt(filesystem, node, draft);
}

int openings_write(struct filesystem *filesystem, struct node *node, pid_t thread, bool truncate)
{
    if (!openings_facts(filesystem, node).writable)
        return -EACCES;
    struct opening *opening = join(filesystem, node, NULL);
    if (opening && require_draft(filesystem, node, opening) == 0) {
        int status = truncate ? draft_truncate(opening->draft, 0) : 0;
        if (status != 0)
            openings_close(filesystem, node);
        return status;
    }
    return may_write_now(filesystem, node, thread) ? open_draft(filesystem, node, truncate)
                                                   : -ESTALE;
}

void openings_close(struct filesystem *filesystem, struct node *node)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    struct opening *ended = --node->opening->handles == 0 ? node->opening : NULL;
    if (ended) {
        node->opening = NULL;
        node->is_listed &= !ended->draft;
    }
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    if (ended) {
        destroy_opening(ended, false);
        nodes_forget(&filesystem->nodes, node, 1);
    }
}

struct opening *openings_of(struct filesystem *filesystem, const struct node *node)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    struct opening *opening = node->opening;
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    return opening;
}

struct facts openings_facts(struct filesystem *filesystem, const struct node *node)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    struct facts facts = node->facts;
    if (node->opening && node->opening->draft)
        facts.size = draft_size(node->opening->draft);
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    return facts;
}

struct node *openings_find_showing(struct filesystem *filesystem, const struct node *parent,
                                   const char *name)
{
    struct node *node = nodes_find(&filesystem->nodes, parent, name);
    if (!node)
        return NULL;
    pthread_mutex_lock(&filesystem->nodes.mutex);
    const struct draft *draft = node->opening ? node->opening->draft : NULL;
    bool is_showing = draft && draft_is_showing(draft);
    if (draft && !is_showing)
        node->is_listed = false;
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    if (is_showing)
        return node;
    nodes_forget(&filesystem->nodes, node, 1);
    return NULL;
}

static void abandon(struct node *node)
{
    destroy_opening(node->opening, true);
    node->opening = NULL;
}

void openings_abandon_all(struct filesystem *filesystem)
{
    nodes_each(&filesystem->nodes, abandon);
}
