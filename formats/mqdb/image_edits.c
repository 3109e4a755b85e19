#include "formats/mqdb/image_edits.h"

#include "formats/base/limits.h"
#include "formats/content/animation.h"
#include "formats/mqdb/blend.h"
#include "formats/mqdb/compose.h"
#include "formats/mqdb/draft.h"
#include "formats/mqdb/encode.h"
#include "formats/mqdb/records.h"
#include "formats/picture/png.h"

#include <assert.h>
#include <inttypes.h>

/* An image as the archive has it before the edit. Zeroed, it stands for none. */
struct old_image {
    uint32_t row;
    struct mqdb_image_facts facts;
    struct picture stored;
};

static int load_old(const struct archive *archive, const struct mqdb_index *index, uint32_t row,
                    struct old_image *old, struct error *error)
{
    old->row = row;
    return mqdb_compose(archive, index, &index->rows[row], &old->facts, &old->stored, error);
}

static int encode(struct edit *edit, const struct old_image *old, const struct picture *saved,
                  uint16_t blend, struct picture *stored, struct error *error)
{
    struct mqdb_target target = {.old = old->stored.rows ? &old->stored : NULL,
                                 .old_blend = old->facts.blend,
                                 .blend = blend,
                                 .keyed = true,
                                 .key = old->facts.key};
    return mqdb_encode_picture(saved, &target, stored, edit, error);
}

/* Points `*row` at a new image if other frames show the old one too. */
static int unshare_image(struct mqdb_draft *draft, uint32_t *row, struct error *error)
{
    return mqdb_draft_row(draft, *row)->row.uses > 1 ? mqdb_draft_add(draft, NULL, row, error) : 0;
}

/* The rows that an item shows, in the edit's arena: a still's is one. */
static uint32_t *copy_shown_rows(const struct mqdb_draft *draft, const struct item *item,
                                 uint32_t *count)
{
    *count = item->frame_count ? item->frame_count : 1;
    uint32_t *rows = arena_alloc(&draft->edit->arena, *count, sizeof *rows);
    for (uint32_t i = 0; rows && i < *count; i++)
        rows[i] = mqdb_shown_row(draft->index, item, i);
    return rows;
}

/* What an import leaves in its edit's `prepared`: each frame that changes, or all of them if they
 * are a new list. */
struct prepared_frame {
    enum {
        OVERWRITES,
        IS_LISTED,
        IS_NEW_STILL
    } role;
    const struct item *item; /* NULL for a new picture, which has the name */
    const char *name;
    uint32_t frame;
    struct mqdb_cut cut;
    uint32_t kept_row; /* if there is no cut */
};

int mqdb_import_image(const struct archive *archive, const struct item *item, uint32_t frame,
                      const struct picture *shown, const struct picture *saved, struct edit *edit,
                      struct error *error)
{
    if (item->frame_count && (saved->width != shown->width || saved->height != shown->height))
        return fail(error, EAGAIN,
                    "the frame is %" PRIu32 "x%" PRIu32 ", so the others must change from %" PRIu32
                    "x%" PRIu32 " too",
                    saved->width, saved->height, shown->width, shown->height);
    const struct mqdb_index *index = NULL;
    struct prepared_frame prepared = {.item = item, .frame = frame};
    struct old_image old = {0};
    struct picture stored = {0};
    int status = mqdb_index(archive, &index, error);
    if (!status)
        status = load_old(archive, index, mqdb_shown_row(index, item, frame), &old, error);
    if (!status)
        status = encode(edit, &old, saved, old.facts.blend, &stored, error);
    if (!status && !picture_same(&old.stored, &stored)) {
        status =
            mqdb_cut_picture(&stored, old.facts.key, old.facts.blend, edit, &prepared.cut, error);
        if (index->rows[old.row].uses <= 1)
            mqdb_note_namesakes(index, old.row, edit);
        buffer_add(&edit->prepared, &prepared, sizeof prepared);
    }
    picture_destroy(&stored);
    picture_destroy(&old.stored);
    return status ? status : buffer_status(&edit->prepared, error);
}

static int overwrite_frames(struct mqdb_draft *draft, const struct prepared_frame *frames,
                            size_t count, struct error *error)
{
    const struct item *item = frames->item;
    uint32_t row_count = 0;
    uint32_t *rows = copy_shown_rows(draft, item, &row_count);
    int status = rows ? 0 : fail_memory(error);
    for (size_t i = 0; !status && i < count; i++)
        if (!(status = unshare_image(draft, &rows[frames[i].frame], error)))
            status = mqdb_draft_set_cut(draft, rows[frames[i].frame], frames[i].cut, error);
    if (!status && item->frame_count)
        mqdb_draft_set_frames(draft, item->selector, rows, row_count);
    return status;
}

/* Points `*row` at an empty row of that name, in place of any still that it pointed at. */
static int add_named_row(struct mqdb_draft *draft, const char *name, struct edit *part,
                         uint32_t *row, struct error *error)
{
    int status = mqdb_draft_claim(draft, name, *row, part, error);
    if (!status && *row != MQDB_NONE) {
        edit_note(part, "the still is now an animation, a folder of frames in images/");
        mqdb_draft_remove(draft, *row);
    }
    return status ? status : mqdb_draft_add(draft, name, row, error);
}

static int add_prepared(struct mqdb_draft *draft, struct edit *part, struct error *error)
{
    const struct prepared_frame *frames = (const struct prepared_frame *)part->prepared.at;
    uint32_t count = (uint32_t)(part->prepared.size / sizeof *frames);
    const struct item *item = frames->item;
    if (item && frames->role == OVERWRITES)
        return overwrite_frames(draft, frames, count, error);
    uint32_t row = item ? item->selector : MQDB_NONE;
    uint32_t *rows = arena_alloc(&draft->edit->arena, count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    int status = 0;
    if (!item || !item->frame_count)
        status = add_named_row(draft, item ? draft->index->rows[row].name : frames->name, part,
                               &row, error);
    if (frames->role == IS_NEW_STILL)
        return status ? status : mqdb_draft_set_cut(draft, row, frames->cut, error);
    for (uint32_t i = 0; !status && i < count; i++) {
        rows[i] = frames[i].kept_row;
        if (frames[i].cut.block && !(status = mqdb_draft_add(draft, NULL, &rows[i], error)))
            status = mqdb_draft_set_cut(draft, rows[i], frames[i].cut, error);
    }
    if (!status)
        mqdb_draft_set_frames(draft, row, rows, count);
    return status;
}

int mqdb_join_images(const struct archive *archive, struct edit *parts, size_t count,
                     struct edit *edit, struct error *error)
{
    struct mqdb_draft draft;
    bool has_stills = false;
    int status = mqdb_draft_open(&draft, archive, edit, error);
    for (size_t i = 0; !status && i < count; i++) {
        const struct prepared_frame *frames = (const struct prepared_frame *)parts[i].prepared.at;
        if (parts[i].prepared.size == 0)
            continue;
        has_stills |= !frames->item || frames->item->frame_count == 0;
        status = add_prepared(&draft, &parts[i], error);
    }
    status = mqdb_draft_close(&draft, status, error);
    /* A still is listed with its sheet, but an animation is not. */
    if (!has_stills)
        edit->keeps |= EDIT_ADDS_NO_VIEWS;
    return status;
}

static int join_unless_part(const struct archive *archive, struct edit *edit, int status,
                            struct error *error)
{
    if (!status)
        status = buffer_status(&edit->prepared, error);
    if (edit->is_part)
        return status;
    if (!status)
        status = mqdb_join_images(archive, edit, 1, edit, error);
    buffer_destroy(&edit->prepared);
    return status;
}

/* Gives the old images among `rows` another mode. Their stored colours stay. */
static int change_blend(struct mqdb_draft *draft, uint32_t *rows, uint32_t count, uint16_t blend,
                        struct error *error)
{
    int status = 0;
    for (uint32_t i = 0; !status && i < count; i++) {
        if (rows[i] >= draft->index->row_count || mqdb_draft_row(draft, rows[i])->own_block)
            continue;
        struct old_image old = {0};
        status = load_old(draft->archive, draft->index, rows[i], &old, error);
        if (!status && old.facts.blend != blend &&
            !(status = unshare_image(draft, &rows[i], error)))
            status =
                mqdb_draft_set_picture(draft, rows[i], &old.stored, old.facts.key, blend, error);
        for (uint32_t later = i + 1; later < count; later++)
            if (rows[later] == old.row)
                rows[later] = rows[i];
        picture_destroy(&old.stored);
    }
    return status;
}

static int change_item_blend(struct mqdb_draft *draft, const struct item *item, const char *value,
                             struct error *error)
{
    uint16_t blend = 0;
    uint32_t count = 0;
    uint32_t *rows = copy_shown_rows(draft, item, &count);
    int status = rows ? mqdb_parse_blend(value, &blend, error) : fail_memory(error);
    if (!status)
        status = change_blend(draft, rows, count, blend, error);
    if (!status && item->frame_count)
        mqdb_draft_set_frames(draft, item->selector, rows, count);
    return status;
}

int mqdb_set_blend(const struct archive *archive, const struct item *item, const char *value,
                   struct edit *edit, struct error *error)
{
    struct mqdb_draft draft;
    int status = mqdb_draft_open(&draft, archive, edit, error);
    if (!status)
        status = change_item_blend(&draft, item, value, error);
    return mqdb_draft_close(&draft, status, error);
}

/* A folder of frames on its way into the edit's `prepared`. */
struct folder_import {
    const struct archive *archive;
    const struct mqdb_index *index;
    const struct new_folder *folder;
    struct edit *edit;
    uint16_t blend; /* the attribute's, if there is one */
};

/* Each pixel that looks as before keeps its stored colour and index, so a PNG that shows the same
 * as the old frame encodes to the same, and the old frame stays. */
static int import_new_frame(const struct folder_import *import, const struct picture *saved,
                            struct prepared_frame *out, struct error *error)
{
    const struct item *item = import->folder->item;
    struct old_image old = {.facts.blend = MQDB_BLEND_OPAQUE};
    int status = 0;
    if (item) {
        uint32_t nearest = (uint32_t)min_u64(out->frame, max_u64(item->frame_count, 1) - 1);
        status = load_old(import->archive, import->index,
                          mqdb_shown_row(import->index, item, nearest), &old, error);
    }
    /* A damaged frame has nothing to offer its replacement. */
    if (status && status != -EBADMSG)
        return status;
    uint16_t blend = import->folder->attribute ? import->blend : old.facts.blend;
    const char *own_blend = import->folder->frames[out->frame].attribute;
    struct picture stored = {0};
    status = own_blend ? mqdb_parse_blend(own_blend, &blend, error) : 0;
    if (!status)
        status = encode(import->edit, &old, saved, blend, &stored, error);
    if (!status && old.stored.rows && item && item->frame_count && blend == old.facts.blend &&
        picture_same(&old.stored, &stored))
        out->kept_row = old.row;
    else if (!status)
        status = mqdb_cut_picture(&stored, old.facts.key, blend, import->edit, &out->cut, error);
    picture_destroy(&stored);
    picture_destroy(&old.stored);
    return status;
}

static int take_frame(const struct folder_import *import, struct prepared_frame *out,
                      struct mqdb_image_facts *size, struct error *error)
{
    const struct new_frame *given = &import->folder->frames[out->frame];
    if (given->kept) {
        assert(import->folder->item && !import->folder->attribute);
        out->kept_row = mqdb_shown_row(import->index, import->folder->item, given->kept_frame);
        return mqdb_compose(import->archive, import->index, &import->index->rows[out->kept_row],
                            size, NULL, error);
    }
    struct picture saved = {0};
    int status = png_decode_data(given->content, &saved, error);
    *size = (struct mqdb_image_facts){.width = saved.width, .height = saved.height};
    if (!status)
        status = import_new_frame(import, &saved, out, error);
    picture_destroy(&saved);
    return status;
}

static int require_one_canvas(const struct new_folder *folder, const struct mqdb_image_facts *sizes,
                              struct error *error)
{
    for (size_t i = 1; i < folder->frame_count; i++)
        if (sizes[i].width != sizes[0].width || sizes[i].height != sizes[0].height)
            return fail(error, EINVAL,
                        "%s is %" PRIu32 "x%" PRIu32 " but %s is %" PRIu32 "x%" PRIu32
                        "; an animation has one canvas size",
                        folder->frames[i].name, sizes[i].width, sizes[i].height,
                        folder->frames[0].name, sizes[0].width, sizes[0].height);
    return 0;
}

static int import_folder(struct folder_import *import, struct error *error)
{
    const struct new_folder *folder = import->folder;
    const struct item *item = folder->item;
    struct edit *edit = import->edit;
    struct mqdb_image_facts *sizes = arena_alloc(&edit->arena, folder->frame_count, sizeof *sizes);
    if (!sizes)
        return fail_memory(error);
    const char *name = NULL;
    int status = folder->attribute ? mqdb_parse_blend(folder->attribute, &import->blend, error) : 0;
    if (!status && !item)
        status = mqdb_store_name(import->archive, folder->name, "", edit, &name, error);
    bool is_same = item && item->frame_count == folder->frame_count;
    for (uint32_t i = 0; !status && i < folder->frame_count; i++) {
        struct prepared_frame frame = {IS_LISTED, item, name, i, .kept_row = MQDB_NONE};
        if ((status = take_frame(import, &frame, &sizes[i], error)))
            error_prefix(error, "%s", folder->frames[i].name);
        is_same = is_same && frame.kept_row == mqdb_shown_row(import->index, item, i);
        buffer_add(&edit->prepared, &frame, sizeof frame);
    }
    /* One of the game's own animations mixes sizes, and may be put back as it is. */
    return status || is_same ? status : require_one_canvas(folder, sizes, error);
}

int mqdb_set_frames(const struct archive *archive, const struct new_folder *folder,
                    struct edit *edit, struct error *error)
{
    if (!mqdb_has_index(archive))
        return fail(error, ENOTSUP, "only an .ff with an index can hold animations");
    if (folder->frame_count > LIMIT_FRAMES)
        return fail(error, EFBIG, "%zu frames are more than the limit of %" PRIu32,
                    folder->frame_count, LIMIT_FRAMES);
    struct folder_import import = {archive, .folder = folder, .edit = edit};
    int status = mqdb_index(archive, &import.index, error);
    if (!status)
        status = import_folder(&import, error);
    return join_unless_part(archive, edit, status, error);
}

int mqdb_create_animation(const struct archive *archive, const char *name,
                          const struct new_file *file, struct edit *edit, struct error *error)
{
    const struct mqdb_index *index = NULL;
    int status = mqdb_index(archive, &index, error);
    if (status)
        return status;
    uint32_t row = mqdb_index_find(index, name);
    struct item old = {.selector = row};
    if (row != MQDB_NONE)
        old.frame_count = index->rows[row].frame_count;
    if (old.frame_count && edit->is_part)
        return fail(error, EAGAIN, "it is not new");
    struct new_folder folder = {
        .name = arena_copy(&edit->arena, file->name, strlen(file->name) - strlen(".png")),
        .attribute = file->attribute};
    status = folder.name ? animation_split(archive, file->content, 0, &folder, edit, error)
                         : fail_memory(error);
    folder.item = old.frame_count ? &old : NULL;
    return status ? status : mqdb_set_frames(archive, &folder, edit, error);
}

int mqdb_create_image(const struct archive *archive, const char *name, const struct picture *saved,
                      uint16_t blend, struct edit *edit, struct error *error)
{
    const struct old_image none = {0};
    struct picture stored = {0};
    struct prepared_frame still = {IS_NEW_STILL, .name = name};
    int status = encode(edit, &none, saved, blend, &stored, error);
    if (!status)
        status = mqdb_cut_picture(&stored, none.facts.key, blend, edit, &still.cut, error);
    buffer_add(&edit->prepared, &still, sizeof still);
    picture_destroy(&stored);
    return join_unless_part(archive, edit, status, error);
}

int mqdb_remove_image(const struct archive *archive, const struct item *item, struct edit *edit,
                      struct error *error)
{
    struct mqdb_draft draft;
    int status = mqdb_draft_open(&draft, archive, edit, error);
    if (!status)
        mqdb_draft_remove(&draft, item->selector);
    return mqdb_draft_close(&draft, status, error);
}

int mqdb_rename_image(const struct archive *archive, const struct item *item, const char *name,
                      struct edit *edit, struct error *error)
{
    const char *stored = NULL;
    struct mqdb_draft draft;
    int status = mqdb_draft_open(&draft, archive, edit, error);
    if (!status)
        status =
            mqdb_store_name(archive, name, item->frame_count ? "" : ".png", edit, &stored, error);
    if (!status)
        status = mqdb_draft_claim(&draft, stored, item->selector, edit, error);
    if (!status)
        mqdb_draft_rename(&draft, item->selector, stored);
    return mqdb_draft_close(&draft, status, error);
}
