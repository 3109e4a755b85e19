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

static uint64_t key_of(const struct node *parent, const char *name)
{
    return bytes_hash(bytes_of_text(name)) ^ (uintptr_t)parent;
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

static uint64_t key_of_node(struct filesystem *filesystem, const struct node *node)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    uint64_t key = key_of(node->parent, node->name);
    pthread_mutex_unlock(&filesystem->nodes.mutex);
    return key;
}

/* Returns what makes the kernel look the name up again, which it does once. */
static int send_back(struct filesystem *filesystem, const struct node *node, pid_t thread)
{
    struct reservation reservation = {true, thread, key_of_node(filesystem, node)};
    pthread_mutex_lock(&filesystem->mutex);
    filesystem->reservations[filesystem->next_reservation++ % RESERVATIONS_MAX] = reservation;
    pthread_mutex_unlock(&filesystem->mutex);
    return -ESTALE;
}

/* Whether this open is the kernel's second try. */
static bool end_reservation(struct filesystem *filesystem, const struct node *node, pid_t thread)
{
    uint64_t key = key_of_node(filesystem, node);
    pthread_mutex_lock(&filesystem->mutex);
    struct reservation *reservation = find_reservation(filesystem, thread, key);
    if (reservation)
        reservation->is_used = false;
    pthread_mutex_unlock(&filesystem->mutex);
    return reservation != NULL;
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

/* The kernel keeps a listed node's size, so one that an edit has overtaken must not be opened. */
static bool is_overtaken(struct filesystem *filesystem, const struct node *node,
                         const struct facts *now)
{
    struct facts then = openings_facts(filesystem, node, NULL);
    return then.identity != now->identity || then.size != now->size;
}

int openings_read(struct filesystem *filesystem, struct node *node, pid_t thread)
{
    bool is_last_try = end_reservation(filesystem, node, thread);
    if (join(filesystem, node, NULL))
        return 0;
    struct node_place at;
    struct opening *fresh = calloc(1, sizeof *fresh);
    int status = fresh ? nodes_place(&filesystem->nodes, node, NULL, &at) : -ENOMEM;
    if (status == 0)
        status = tree_open(filesystem->game, at.place, &fresh->reader);
    if (status == 0 && !is_last_try && is_overtaken(filesystem, node, &fresh->reader.facts))
        status = send_back(filesystem, node, thread);
    if (status == 0)
        join(filesystem, node, fresh);
    else
        destroy_opening(fresh, true);
    return status;
}

const struct opening *openings_hold(struct filesystem *filesystem, struct node *node)
{
    return join(filesystem, node, NULL);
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
    if (!openings_facts(filesystem, node, NULL).writable)
        return -EACCES;
    struct opening *opening = join(filesystem, node, NULL);
    if (opening && require_draft(filesystem, node, opening) == 0) {
        int status = truncate ? draft_truncate(opening->draft, 0) : 0;
        if (status != 0)
            openings_close(filesystem, node);
        return status;
    }
    if (!end_reservation(filesystem, node, thread))
        return send_back(filesystem, node, thread);
    return open_draft(filesystem, node, truncate);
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

struct facts openings_facts(struct filesystem *filesystem, const struct node *node, bool *are_final)
{
    pthread_mutex_lock(&filesystem->nodes.mutex);
    struct facts facts = node->facts;
    const struct draft *draft = node->opening ? node->opening->draft : NULL;
    if (draft)
        facts.size = draft_size(draft);
    if (are_final)
        *are_final = node->is_listed && !draft;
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
