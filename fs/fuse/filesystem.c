#include "fs/fuse/filesystem.h"

#include "fs/fuse/openings.h"

#define LONG_SECONDS (365.0 * 24 * 60 * 60)
#define BLOCK_BYTES 512
#define BEST_READ_BYTES (128 * 1024)

struct fuse_entry_param filesystem_entry(struct filesystem *filesystem, struct node *node)
{
    bool are_final = false;
    struct facts facts = openings_facts(filesystem, node, &are_final);
    /* On a read-only mount the mount itself refuses, and copies come out fit for editing. */
    mode_t mode = facts.writable || !filesystem->editing ? 0644 : 0444;
    bool is_constant = !filesystem->editing || (!node->is_inside && facts.is_folder);

    return (struct fuse_entry_param){
        .ino = nodes_id_of(&filesystem->nodes, node),
        /* Changed content gets a new inode, so only names need asking about again. */
        .attr_timeout = is_constant || are_final ? LONG_SECONDS : 0,
        .entry_timeout = is_constant ? LONG_SECONDS : 0,
        .attr = {.st_ino = node->number,
                 .st_mode = facts.is_folder ? S_IFDIR | 0755 : S_IFREG | mode,
                 .st_nlink = 1,
                 .st_uid = filesystem->owner,
                 .st_gid = filesystem->group,
                 .st_size = (off_t)facts.size,
                 .st_blksize = BEST_READ_BYTES,
                 .st_blocks = (blkcnt_t)((facts.size + BLOCK_BYTES - 1) / BLOCK_BYTES),
                 .st_atim = facts.modified,
                 .st_mtim = facts.modified,
                 .st_ctim = facts.modified},
    };
}

void filesystem_reply_entry(fuse_req_t request, struct node *node)
{
    struct filesystem *filesystem = filesystem_of(request);
    if (!node) {
        fuse_reply_err(request, ENOMEM);
        return;
    }
    struct fuse_entry_param entry = filesystem_entry(filesystem, node);
    if (fuse_reply_entry(request, &entry) == -ENOENT)
        nodes_forget(&filesystem->nodes, node, 1);
}

void filesystem_open_constant(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    file->keep_cache = 1;
    if (filesystem_of(request)->kernel_skips_opens)
        fuse_reply_err(request, ENOSYS);
    else
        fuse_reply_open(request, file);
}

int filesystem_editor(struct filesystem *filesystem, struct place place, struct editor **out)
{
    struct error error;
    if (!*place.path)
        return -EACCES;
    struct volume *volume = place.source->volume;
    int status = editing_acquire(filesystem->editing, volume, out, &error);
    if (status != 0)
        problems_add(&filesystem->game->problems, SEVERITY_WARNING, "%s: cannot be edited: %s",
                     volume->label, error.message);
    return status == 0 || status == -EACCES || status == -EBUSY ? status : -EIO;
}

struct path filesystem_attribute_name(struct place place)
{
    const struct format *format = *place.path ? volume_format(place.source->volume) : NULL;
    return format && format->attribute ? path_printf("user.relicfs.%s", format->attribute)
                                       : path_join("", "");
}
