#include "tests/unit/text/views.h"

struct harness views;

void views_end(void)
{
    harness_destroy(&views);
}

harness_slot views_open(const char *name, struct buffer file)
{
    harness_slot slot = harness_add(&views, name, buffer_bytes(&file));
    buffer_destroy(&file);
    return slot;
}

void expect_bytes(struct bytes actual, struct bytes expected)
{
    size_t same = 0;
    while (same < actual.size && same < expected.size && actual.at[same] == expected.at[same])
        same++;
    cr_assert(bytes_equal(actual, expected), "%zu bytes, expected %zu; they part at %zu",
              actual.size, expected.size, same);
}

void expect_view(harness_slot slot, const char *path, const char *text)
{
    cr_assert_str_eq((const char *)harness_read(&views, slot, path).at, text);
}

void expect_saved(harness_slot slot, const char *path, const char *text)
{
    cr_assert_eq(harness_write(&views, slot, path, bytes_of_text(text)), 0, "%s",
                 views.error.message);
}

void expect_note(const char *part)
{
    cr_assert(strstr(buffer_text(&views.notes), part), "notes: %s", buffer_text(&views.notes));
}

void expect_idle(harness_slot slot, const char *path, struct bytes saved)
{
    uint64_t edits = views.edit_count;
    cr_assert_eq(harness_write(&views, slot, path, saved), 0, "%s", views.error.message);
    cr_assert_eq(views.edit_count, edits, "%s changed: %.*s", path, (int)min_u64(saved.size, 200),
                 (const char *)saved.at);
}

void expect_refused(harness_slot slot, const char *path, struct bytes saved, const char *reason)
{
    cr_assert_eq(harness_write(&views, slot, path, saved), -EINVAL, "not refused: %s", reason);
    cr_assert(strstr(views.error.message, reason), "\"%s\" lacks \"%s\"", views.error.message,
              reason);
}

size_t expect_view_round_trips(harness_slot slot, enum view view)
{
    const struct catalog_node *folder = NULL;
    cr_assert_eq(catalog_view(*slot, view, &folder, &views.error), 0);
    const struct catalog_node *files = catalog_children(*slot, folder);
    size_t count = 0;
    for (uint32_t i = 0; i < folder->child_count; i++) {
        struct buffer path = {0};
        catalog_path(&files[i], &path);
        struct bytes content = harness_read(&views, slot, buffer_text(&path));
        if (content_is_writable(&files[i])) {
            expect_idle(slot, buffer_text(&path), content);
            count++;
        }
        buffer_destroy(&path);
    }
    return count;
}

void expect_described(harness_slot slot, const char *path, const char *json)
{
    const struct item *item = harness_find(slot, path)->item;
    json_t *object = json_object();
    char text[512] = "";
    cr_assert_eq(item->type->describe(*slot, item, object, &views.error), 0);
    json_dumpb(object, text, sizeof text - 1, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(object);
    cr_assert_str_eq(text, json);
}
