/* Handlers for names and attributes. */
#include "fs/fuse/filesystem.h"
#include "fs/fuse/openings.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DOT_ENTRIES 2

static void lookup(fuse_req_t request, fuse_ino_t parent_id, const char *name)
{
    struct filesystem *filesystem = filesystem_of(request);
    struct node *parent = node_of(request, parent_id);
    struct node *showing =
        filesystem->editing ? openings_find_showing(filesystem, parent, name) : NULL;
    if (showing) {
        filesystem_reply_entry(request, showing);
        return;
    }
    struct node_place at;
    struct facts facts;
    int status = strlen(name) > NAME_BYTES_MAX ? -ENAMETOOLONG
                                               : nodes_place(&filesystem->nodes, parent, name, &at);
    if (status == 0)
        status = tree_stat(filesystem->game, at.place, false, &facts);
    if (status == 0) {
        bool is_reserved =
            filesystem->editing && !facts.is_folder &&
            openings_is_reserved(filesystem, fuse_req_ctx(request)->pid, parent, name);
        filesystem_reply_entry(
            request, nodes_obtain(&filesystem->nodes, parent, name, &facts, !is_reserved, 0));
    } else if (status == -ENOENT && !filesystem->editing) {
        /* An entry with no inode lets the kernel remember the miss. */
        struct fuse_entry_param miss = {.entry_timeout =
                                            filesystem_entry(filesystem, parent).entry_timeout};
        fuse_reply_entry(request, &miss);
    } else {
        fuse_reply_err(request, -status);
    }
}

static void forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
    nodes_forget(&filesystem_of(request)->nodes, node_of(request, id), count);
    fuse_reply_none(request);
}

static void get_attributes(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)file;
    struct fuse_entry_param entry = filesystem_entry(filesystem_of(request), node_of(request, id));
    fuse_reply_attr(request, &entry.attr, entry.attr_timeout);
}

static void check_access(fuse_req_t request, fuse_ino_t id, int mask)
{
    struct facts facts = openings_facts(filesystem_of(request), node_of(request, id));
    bool denied = ((mask & W_OK) && !facts.writable) || ((mask & X_OK) && !facts.is_folder);
    fuse_reply_err(request, denied ? EACCES : 0);
}

/* One reply's worth of a folder's entries. */
struct page {
    fuse_req_t request;
    struct node *folder;
    bool with_attributes;
    char *bytes;
    size_t size;
    size_t capacity;
};

/* An entry whose node is not given gets only its name, type and number: the kernel asks when it
 * needs more, so that listing never makes a view. */
static bool add_entry(struct page *page, const char *name, const struct fuse_entry_param *entry,
                      size_t next)
{
    size_t room = page->capacity - page->size;
    char *at = page->bytes + page->size;
    size_t needed =
        page->with_attributes
            ? fuse_add_direntry_plus(page->request, at, room, name, entry, (off_t)next)
            : fuse_add_direntry(page->request, at, room, name, &entry->attr, (off_t)next);
    if (needed <= room)
        page->size += needed;
    return needed <= room;
}

static bool add_child(void *context, const char *name, const struct facts *facts, size_t next)
{
    struct page *page = context;
    struct filesystem *filesystem = filesystem_of(page->request);
    struct node *node =
        page->with_attributes && facts->complete
            ? nodes_obtain(&filesystem->nodes, page->folder, name, facts, true, (uint32_t)next)
            : NULL;
    struct fuse_entry_param entry = {0};
    if (node) {
        entry = filesystem_entry(filesystem, node);
    } else {
        entry.attr.st_ino = nodes_number(&filesystem->nodes, page->folder, name, facts);
        entry.attr.st_mode = facts->is_folder ? S_IFDIR : S_IFREG;
    }
    bool added = add_entry(page, name, &entry, next + DOT_ENTRIES);
    if (node && !added)
        nodes_forget(&filesystem->nodes, node, 1);
    return added;
}

/* On a writable mount a folder is listed once when it is opened, so that offsets stay good while
 * files come and go. */
struct listed_child {
    struct facts facts;
    const char *name;
};

struct open_folder {
    struct arena names;
    struct buffer children;
};

static bool keep_child(void *context, const char *name, const struct facts *facts, size_t next)
{
    (void)next;
    struct open_folder *folder = context;
    struct listed_child child = {*facts, arena_strdup(&folder->names, name)};
    folder->children.failed |= !child.name;
    buffer_add(&folder->children, &child, sizeof child);
    return !folder->children.failed;
}

static struct open_folder *open_folder_of(const struct fuse_file_info *file)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands back the address we gave it. */
    return (struct open_folder *)(uintptr_t)file->fh;
}

static void free_open_folder(struct open_folder *folder)
{
    arena_destroy(&folder->names);
    buffer_destroy(&folder->children);
    free(folder);
}

static int list_node(struct filesystem *filesystem, const struct node *folder, size_t start,
                     tree_visitor *visit, void *context)
{
    struct node_place at;
    int status = nodes_place(&filesystem->nodes, folder, NULL, &at);
    return status == 0 ? tree_list(filesystem->game, at.place, start, visit, context) : status;
}

static int fill_from_open_folder(struct page *page, struct open_folder *folder, size_t offset)
{
    if (offset == 0) {
        arena_destroy(&folder->names);
        buffer_destroy(&folder->children);
        int status = list_node(filesystem_of(page->request), page->folder, 0, keep_child, folder);
        if (status != 0 || folder->children.failed)
            return status != 0 ? status : -ENOMEM;
    }
    const struct listed_child *children = (const struct listed_child *)folder->children.at;
    size_t count = folder->children.size / sizeof *children;
    size_t next = offset > DOT_ENTRIES ? offset - DOT_ENTRIES : 0;
    while (next < count && add_child(page, children[next].name, &children[next].facts, next + 1))
        next++;
    return 0;
}

static void read_folder(fuse_req_t request, fuse_ino_t id, size_t size, size_t offset,
                        struct fuse_file_info *file, bool with_attributes)
{
    struct filesystem *filesystem = filesystem_of(request);
    struct page page = {request, node_of(request, id), with_attributes, malloc(size), 0, size};
    struct fuse_entry_param dot = {.attr = {.st_ino = page.folder->number, .st_mode = S_IFDIR}};
    int status = page.bytes ? 0 : -ENOMEM;
    for (size_t i = offset; status == 0 && i < DOT_ENTRIES; i++)
        add_entry(&page, i == 0 ? "." : "..", &dot, i + 1);
    if (status == 0)
        status = filesystem->editing
                     ? fill_from_open_folder(&page, open_folder_of(file), offset)
                     : list_node(filesystem, page.folder,
                                 offset > DOT_ENTRIES ? offset - DOT_ENTRIES : 0, add_child, &page);
    if (status == 0)
        fuse_reply_buf(request, page.bytes, page.size);
    else
        fuse_reply_err(request, -status);
    free(page.bytes);
}

static void read_names(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    read_folder(request, id, size, (size_t)offset, file, false);
}

static void read_names_and_attributes(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                                      struct fuse_file_info *file)
{
    read_folder(request, id, size, (size_t)offset, file, true);
}

static void open_constant_folder(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    file->cache_readdir = 1;
    file->keep_cache = 1;
    if (filesystem_of(request)->kernel_skips_opens)
        fuse_reply_err(request, ENOSYS);
    else
        fuse_reply_open(request, file);
}

static void open_changing_folder(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    struct open_folder *folder = calloc(1, sizeof *folder);
    file->fh = (uintptr_t)folder;
    if (!folder)
        fuse_reply_err(request, ENOMEM);
    else if (fuse_reply_open(request, file) == -ENOENT)
        free_open_folder(folder);
}

static void release_folder(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    free_open_folder(open_folder_of(file));
    fuse_reply_err(request, 0);
}

/* The figures are those of the disk that the game is on; a read-only mount has no room. */
static void get_statistics(fuse_req_t request, fuse_ino_t id)
{
    (void)id;
    const struct filesystem *filesystem = filesystem_of(request);
    const struct source *root = filesystem->game->root;
    struct statvfs disk;
    struct stat file;
    if (statvfs(root->real_path, &disk) != 0) {
        fuse_reply_err(request, errno);
        return;
    }
    disk.f_namemax = NAME_BYTES_MAX;
    if (!filesystem->editing) {
        disk.f_blocks -= disk.f_bfree;
        disk.f_files -= disk.f_ffree;
        disk.f_bfree = disk.f_bavail = disk.f_ffree = disk.f_favail = 0;
        if (!root->is_folder && disk.f_frsize > 0 && stat(root->real_path, &file) == 0)
            disk.f_blocks = (fsblkcnt_t)file.st_size / disk.f_frsize + 1;
    }
    fuse_reply_statfs(request, &disk);
}

static void reply_value(fuse_req_t request, int status, struct bytes value, size_t room)
{
    if (status != 0)
        fuse_reply_err(request, -status);
    else if (room == 0)
        fuse_reply_xattr(request, value.size);
    else if (room < value.size)
        fuse_reply_err(request, ERANGE);
    else
        fuse_reply_buf(request, (const char *)value.at, value.size);
}

static int read_attribute(fuse_req_t request, fuse_ino_t id, struct path *name,
                          struct buffer *value)
{
    struct filesystem *filesystem = filesystem_of(request);
    struct node_place at;
    if (nodes_place(&filesystem->nodes, node_of(request, id), NULL, &at) != 0)
        return -ENODATA;
    *name = filesystem_attribute_name(at.place);
    int status = *name->text ? tree_get_attribute(filesystem->game, at.place, value) : -ENODATA;
    return status == -ENOENT ? -ENODATA : status;
}

static void get_extended(fuse_req_t request, fuse_ino_t id, const char *name, size_t room)
{
    struct buffer value = {0};
    struct path own_name;
    /* EOPNOTSUPP, unlike ENODATA, stops `ls -l` asking again for every file. */
    int status = strncmp(name, "user.", strlen("user.")) == 0
                     ? read_attribute(request, id, &own_name, &value)
                     : -EOPNOTSUPP;
    if (status == 0 && strcmp(name, own_name.text) != 0)
        status = -ENODATA;
    reply_value(request, status, buffer_bytes(&value), room);
    buffer_destroy(&value);
}

static void list_extended(fuse_req_t request, fuse_ino_t id, size_t room)
{
    struct buffer value = {0};
    struct path name;
    bool has_one = read_attribute(request, id, &name, &value) == 0;
    reply_value(request, 0,
                (struct bytes){(const uint8_t *)name.text, has_one ? strlen(name.text) + 1 : 0},
                room);
    buffer_destroy(&value);
}

void browse_add_handlers(struct fuse_lowlevel_ops *handlers, bool writable)
{
    handlers->lookup = lookup;
    handlers->forget = forget;
    handlers->getattr = get_attributes;
    handlers->access = check_access;
    handlers->readdir = read_names;
    handlers->statfs = get_statistics;
    handlers->getxattr = get_extended;
    if (writable) {
        handlers->opendir = open_changing_folder;
        handlers->releasedir = release_folder;
        /* Newer `ls -l` lists every file's attributes, which a read-only mount has no time for. */
        handlers->listxattr = list_extended;
    } else {
        handlers->opendir = open_constant_folder;
        handlers->readdirplus = read_names_and_attributes;
    }
}
