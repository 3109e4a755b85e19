#include "tests/unit/mqdb/support.h"

#include "formats/picture/png.h"

harness_slot mq_open(struct harness *harness, struct buffer file)
{
    harness_slot slot = harness_add(harness, "Test.ff", buffer_bytes(&file));
    buffer_destroy(&file);
    return slot;
}

struct data mq_flat_png(struct harness *harness, uint32_t width, struct rgba colour)
{
    struct picture picture = mq_sheet(width, 4);
    struct buffer png = {0};
    struct rope rope = {.arena = &harness->arena};
    struct data data = {0};
    picture.palette.colours[0] = colour;
    cr_assert_eq(png_encode(&picture, &png, &harness->error), 0);
    rope_add_bytes(&rope, png.at, png.size);
    cr_assert_eq(rope_finish(&rope, &data, &harness->error), 0);
    buffer_destroy(&png);
    picture_destroy(&picture);
    return data;
}

static int settle(struct harness *harness, harness_slot slot, struct edit *edit, int status)
{
    if (status)
        edit_destroy(edit);
    else
        harness_apply(harness, slot, edit);
    return status;
}

int mq_create(struct harness *harness, harness_slot slot, struct new_file file)
{
    struct edit edit = {0};
    return settle(harness, slot, &edit, mqdb_format.create(*slot, &file, &edit, &harness->error));
}

int mq_move(struct harness *harness, harness_slot slot, const char *path, const char *name)
{
    const struct catalog_node *node = harness_find(slot, path);
    cr_assert(node, "%s", path);
    struct edit edit = {0};
    return settle(harness, slot, &edit,
                  name ? mqdb_format.rename(*slot, node->item, name, &edit, &harness->error)
                       : mqdb_format.remove(*slot, node->item, &edit, &harness->error));
}

int mq_set_frames(struct harness *harness, harness_slot slot, struct new_folder folder)
{
    struct edit edit = {0};
    return settle(harness, slot, &edit,
                  mqdb_format.set_frames(*slot, &folder, &edit, &harness->error));
}

/* Finds a live record by walking the chain, as other people's tools do. */
static struct bytes find_record(struct bytes file, uint32_t id)
{
    for (size_t at = 28; at < file.size; at += 28 + get_le32(file.at + at + 16))
        if (get_le32(file.at + at + 8) == id && get_le32(file.at + at + 20) == 1)
            return (struct bytes){file.at + at + 28, get_le32(file.at + at + 12)};
    return (struct bytes){0};
}

static struct bytes find_named(struct bytes file, const char *name)
{
    struct bytes names = find_record(file, 2);
    for (size_t at = 4; at < names.size; at += 260)
        if (strcmp((const char *)names.at + at, name) == 0)
            return find_record(file, get_le32(names.at + at + 256));
    return (struct bytes){0};
}

static void validate_container(struct bytes file)
{
    const uint8_t *toc = file.at + get_le32(file.at + 24);
    cr_assert_eq(toc, find_record(file, 0).at);
    size_t live = get_le32(toc);
    size_t count = live + get_le32(toc + 4 + 16 * live);
    cr_assert_eq(find_record(file, 0).size, (16 * count + 24 + 1023) / 1024 * 1024);
    size_t covered = 28;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *row = toc + (i < live ? 4 : 8) + 16 * i;
        const uint8_t *header = file.at + get_le32(row + 12);
        cr_assert(!memcmp(header, "MQRC", 4) && !memcmp(header + 8, row, 12));
        cr_assert_eq(find_record(file, get_le32(row)).at, i < live ? header + 28 : NULL);
        covered += 28 + get_le32(row + 8);
    }
    cr_assert_eq(covered, file.size);
    cr_assert(find_record(file, 1).size == 8);
    cr_assert_eq(find_record(file, 2).size, 4 + 260 * (size_t)get_le32(find_record(file, 2).at));
}

/* Returns the block's share of -IMAGES.OPT if the image is its first, so that the shares add up. */
static size_t validate_block(struct bytes block, struct bytes sheet, const char *name)
{
    cr_assert(sheet.size > 24, "%s has no sheet", name);
    cr_assert_eq(get_le32(block.at + 3), get_be32(sheet.at + 16));
    cr_assert_eq(get_le32(block.at + 7), get_be32(sheet.at + 20));
    const uint8_t *palette = memmem(sheet.at, 64, "PLTE", 4);
    for (size_t i = 0; palette && i < 256; i++)
        cr_assert(!memcmp(palette + 4 + 3 * i, block.at + 11 + 4 * i, 3));
    struct cursor cursor = {.bytes = block, .position = 1035};
    size_t found = 0;
    for (uint32_t left = cursor_le32(&cursor); left; left--) {
        const char *described = cursor_string(&cursor);
        found += described && strcmp(described, name) == 0;
        cursor_take(&cursor, 8 + 24 * (size_t)cursor_le32(&cursor));
    }
    cr_assert(found == 1 && !cursor.overrun && cursor_left(&cursor) == 0, "%s", name);
    return strcmp((const char *)block.at + 1039, name) == 0 ? block.size : 0;
}

size_t mq_validate(struct bytes file)
{
    validate_container(file);
    struct bytes images = find_named(file, "-IMAGES.OPT");
    struct bytes animations = find_named(file, "-ANIMS.OPT");
    struct cursor index = {.bytes = find_named(file, "-INDEX.OPT")};
    size_t covered = 0;
    size_t orphans = 0;
    const char *previous = "";
    for (uint32_t left = cursor_le32(&index); left; left--) {
        uint32_t id = cursor_le32(&index);
        const char *name = cursor_string(&index);
        uint32_t offset = cursor_le32(&index);
        uint32_t length = cursor_le32(&index);
        cr_assert(name && strcmp(previous, name) < 0, "after %s", previous);
        previous = name;
        cr_assert(range_fits(offset, length, id == UINT32_MAX ? animations.size : images.size));
        covered += id == UINT32_MAX ? length
                                    : validate_block((struct bytes){images.at + offset, length},
                                                     find_record(file, id), name);
        orphans -= id != UINT32_MAX && !strcmp((const char *)images.at + offset + 1039, name);
    }
    cr_assert_eq(covered, images.size + animations.size);
    for (size_t at = 28; at < file.size; at += 28 + get_le32(file.at + at + 16))
        orphans += bytes_match(file, at + 28, "\x89PNG", 4);
    return orphans;
}
