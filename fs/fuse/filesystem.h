/* What the FUSE handlers share. A handler unpacks its request, calls the tree or the editors, and
 * replies exactly once. */
#pragma once

#include "fs/edit/editing.h"
#include "fs/fuse/nodes.h"

#include <signal.h>

#define RESERVATIONS_MAX 64
#define REPLIES_MAX 16

struct filesystem {
    struct game *game;
    struct editing *editing; /* NULL on a read-only mount */
    struct fuse_session *session;
    struct nodes nodes;
    struct prefetcher *prefetcher; /* NULL on a writable mount */
    atomic_bool is_streaming;      /* the prefetcher is in the middle of a large file */
    uid_t owner;
    gid_t group;
    bool kernel_skips_opens;
    sigset_t endings; /* the signals that session_serve() waits for */

    pthread_mutex_t mutex; /* guards the rest */
    struct reservation {
        bool is_used;
        pid_t thread;
        uint64_t key; /* of the name that it is opening; see openings.h */
    } reservations[RESERVATIONS_MAX];
    size_t next_reservation;
    LIST_HEAD(, open_folder) open_folders;
    char *replies[REPLIES_MAX]; /* to commands, by token */
    uint64_t next_token;
};

static inline struct filesystem *filesystem_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

static inline struct node *node_of(fuse_req_t request, fuse_ino_t id)
{
    return nodes_from_id(&filesystem_of(request)->nodes, id);
}

/* Each file of handlers adds its own to the table. */
void browse_add_handlers(struct fuse_lowlevel_ops *handlers, bool writable);
void folders_add_handlers(struct fuse_lowlevel_ops *handlers, bool writable);
void contents_add_handlers(struct fuse_lowlevel_ops *handlers, bool writable);
void changes_add_handlers(struct fuse_lowlevel_ops *handlers);
void commands_add_handlers(struct fuse_lowlevel_ops *handlers);

/* An unmount may come before the last folders are released. */
void folders_release_all(struct filesystem *filesystem);

/* What the kernel is told of a node, and for how long it may keep that. */
struct fuse_entry_param filesystem_entry(struct filesystem *filesystem, struct node *node);

/* Replies with a node, handing our reference to the kernel. */
void filesystem_reply_entry(fuse_req_t request, struct node *node);

/* Answers the open of a file or folder on a read-only mount: if it can, for the last time. */
void filesystem_open_constant(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);

/* The editor of a place's archive, with its mutex taken. A failure is kept for `status`. */
int filesystem_editor(struct filesystem *filesystem, struct place place, struct editor **out);

/* The name of the extended attribute of the place's format; empty if it has none. */
struct path filesystem_attribute_name(struct place place);
