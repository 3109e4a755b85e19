/* Handlers that create, remove, rename and set attributes. */
#include "fs/edit/names.h"
#include "fs/fuse/openings.h"

#include <stdio.h>

typedef int name_change(struct editor *editor, const char *path, struct error *error);

static int acquire(fuse_req_t request, fuse_ino_t id, const char *name, struct node_place *at,
                   struct editor **editor)
{
    struct filesystem *filesystem = filesystem_of(request);
    const struct node *node = node_of(request, id);
    int status =
        node->source->is_folder ? -EACCES : nodes_place(&filesystem->nodes, node, name, at);
    return status == 0 ? filesystem_editor(filesystem, at->place, editor) : status;
}

/* ESTALE would have the kernel try again, and tells the user nothing. */
static void reply_status(fuse_req_t request, int status)
{
    fuse_reply_err(request, status == -ESTALE || status == -EBADMSG ? EIO : -status);
}

static int change_name(fuse_req_t request, fuse_ino_t parent, const char *name, name_change *change,
                       struct node_place *at)
{
    struct editor *editor = NULL;
    struct error error;
    int status = acquire(request, parent, name, at, &editor);
    if (status != 0)
        return status;
    status = change(editor, at->place.path, &error);
    editing_release(editor);
    if (status == 0)
        nodes_unlist(&filesystem_of(request)->nodes, node_of(request, parent), name);
    return status;
}

static void make_name(fuse_req_t request, fuse_ino_t parent, const char *name, name_change *make)
{
    struct filesystem *filesystem = filesystem_of(request);
    struct node_place at;
    struct facts facts;
    int status = change_name(request, parent, name, make, &at);
    if (status == 0)
        status = tree_stat(filesystem->game, at.place, false, &facts);
    if (status == 0)
        filesystem_reply_entry(request, nodes_obtain(&filesystem->nodes, node_of(request, parent),
                                                     name, &facts, true));
    else
        reply_status(request, status);
}

static void make_folder(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    (void)mode;
    make_name(request, parent, name, names_make_folder);
}

static void remove_name(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct node_place at;
    reply_status(request, change_name(request, parent, name, names_remove, &at));
}

static int create_draft(fuse_req_t request, fuse_ino_t parent, const char *name,
                        struct draft **draft, bool *is_new)
{
    struct node_place at;
    struct editor *editor = NULL;
    struct error error;
    int status = acquire(request, parent, name, &at, &editor);
    if (status != 0)
        return status;
    status = names_create(editor, at.place.path, &error);
    *is_new = editor_pending(editor, at.place.path) != NULL;
    if (status == 0 && (status = draft_open(editor, at.place.path, true, draft, &error)) != 0)
        editor_clear_pending(editor, at.place.path, &error);
    editing_release(editor);
    return status;
}

static void create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                   struct fuse_file_info *file)
{
    (void)mode;
    struct filesystem *filesystem = filesystem_of(request);
    struct facts facts = {.writable = true, .complete = true};
    struct draft *draft = NULL;
    bool is_new = false;
    int status = create_draft(request, parent, name, &draft, &is_new);
    if (status != 0) {
        reply_status(request, status);
        return;
    }
    clock_gettime(CLOCK_REALTIME, &facts.modified);
    facts.identity = (uint64_t)facts.modified.tv_nsec;
    /* A recreated entry goes on showing its old content until the new is accepted. */
    struct node *node =
        nodes_obtain(&filesystem->nodes, node_of(request, parent), name, &facts, is_new);
    if (!node)
        draft_close(draft, true);
    status = node ? openings_adopt(filesystem, node, draft) : -ENOMEM;
    if (status == 0) {
        struct fuse_entry_param entry = filesystem_entry(filesystem, node);
        file->fh = true;
        if (fuse_reply_create(request, &entry, file) != -ENOENT)
            return;
        openings_close(filesystem, node);
    } else {
        reply_status(request, status);
    }
    if (node)
        nodes_forget(&filesystem->nodes, node, 1);
}

static void rename_name(fuse_req_t request, fuse_ino_t parent, const char *name,
                        fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    struct filesystem *filesystem = filesystem_of(request);
    struct node_place from;
    struct node_place to;
    struct editor *editor = NULL;
    struct facts facts;
    struct error error;
    int status = flags & ~(unsigned)RENAME_NOREPLACE ? -EINVAL : 0;
    if (status == 0 && node_of(request, parent)->source != node_of(request, new_parent)->source)
        status = -EXDEV;
    if (status == 0)
        status = acquire(request, parent, name, &from, &editor);
    if (status != 0) {
        reply_status(request, status);
        return;
    }
    status = nodes_place(&filesystem->nodes, node_of(request, new_parent), new_name, &to);
    if (status == 0 && flags && tree_stat(filesystem->game, to.place, true, &facts) == 0)
        status = -EEXIST;
    if (status == 0)
        status = names_rename(editor, from.place.path, to.place.path, &error);
    editing_release(editor);
    if (status == 0)
        nodes_move(&filesystem->nodes, node_of(request, parent), name, node_of(request, new_parent),
                   new_name);
    reply_status(request, status);
}

/* truncate(2) has no descriptor, so it is an open, a change and a close in one. */
static int truncate_node(fuse_req_t request, struct node *node, uint64_t size, bool is_open,
                         struct fuse_entry_param *entry)
{
    struct filesystem *filesystem = filesystem_of(request);
    int status = is_open ? 0 : openings_write(filesystem, node, fuse_req_ctx(request)->pid, false);
    if (status != 0)
        return status;
    struct draft *draft = openings_of(filesystem, node)->draft;
    status = draft_truncate(draft, size);
    *entry = filesystem_entry(filesystem, node);
    if (!is_open) {
        status = status == 0 ? draft_flush(draft) : status;
        openings_close(filesystem, node);
    }
    return status;
}

/* An archive has no modes, owners or times. Tools that copy them must succeed all the same. */
static void set_attributes(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int fields,
                           struct fuse_file_info *file)
{
    struct node *node = node_of(request, id);
    struct fuse_entry_param entry = filesystem_entry(filesystem_of(request), node);
    int status =
        fields & FUSE_SET_ATTR_SIZE
            ? truncate_node(request, node, (uint64_t)wanted->st_size, file && file->fh, &entry)
            : 0;
    if (status == 0)
        fuse_reply_attr(request, &entry.attr, entry.attr_timeout);
    else
        fuse_reply_err(request, -status);
}

static void set_extended(fuse_req_t request, fuse_ino_t id, const char *name, const char *value,
                         size_t size, int flags)
{
    (void)flags;
    struct filesystem *filesystem = filesystem_of(request);
    struct node_place at;
    struct editor *editor = NULL;
    struct error error;
    struct path text = path_printf("%.*s", (int)min_u64(size, NAME_BYTES_MAX), value ? value : "");
    int status = nodes_place(&filesystem->nodes, node_of(request, id), NULL, &at);
    if (status == 0) {
        struct path own_name = filesystem_attribute_name(at.place);
        status = strcmp(name, own_name.text) == 0 ? filesystem_editor(filesystem, at.place, &editor)
                                                  : -EOPNOTSUPP;
    }
    if (status == 0) {
        status = save_attribute(editor, at.place.path, text.text, &error);
        editing_release(editor);
    }
    reply_status(request, status);
}

static void remove_extended(fuse_req_t request, fuse_ino_t id, const char *name)
{
    (void)id;
    (void)name;
    fuse_reply_err(request, EOPNOTSUPP);
}

/* EPERM is what link(2) and symlink(2) give on a filesystem that has none, and what makes editors
 * turn to a copy. */
static void make_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    (void)id;
    (void)parent;
    (void)name;
    fuse_reply_err(request, EPERM);
}

static void make_symbolic_link(fuse_req_t request, const char *target, fuse_ino_t parent,
                               const char *name)
{
    (void)target;
    make_link(request, 0, parent, name);
}

void changes_add_handlers(struct fuse_lowlevel_ops *handlers)
{
    handlers->create = create;
    handlers->mkdir = make_folder;
    handlers->unlink = remove_name;
    handlers->rmdir = remove_name;
    handlers->rename = rename_name;
    handlers->setattr = set_attributes;
    handlers->setxattr = set_extended;
    handlers->removexattr = remove_extended;
    handlers->link = make_link;
    handlers->symlink = make_symbolic_link;
}
