#include "fs/change/trail.h"

#include "formats/base/path.h"
#include "formats/core/catalog.h"

struct edited_entry {
    uint64_t latest[VIEW_COUNT + 1]; /* the sequence of the last edit through each view */
};

struct edited_file {
    const struct edited_entry *entry; /* NULL once forgotten */
    uint64_t sequence;
};

/* Keys go in small letters, since a format may put a new file's name in capitals. */
static void apply_step(struct trail *trail, const char *key, const char *entry_name)
{
    struct path folded = path_fold_case(key);
    struct path name = path_fold_case(entry_name ? entry_name : "");
    struct edited_file *file = map_claim(&trail->files, folded.text, sizeof *file);
    struct edited_entry *entry =
        entry_name ? map_claim(&trail->entries, name.text, sizeof *entry) : NULL;
    if (!file)
        return;
    trail->count = trail->count + (entry != NULL) - (file->entry != NULL);
    *file = (struct edited_file){entry, ++trail->sequence};
    if (entry)
        entry->latest[view_of_path(key)] = file->sequence;
}

struct trail_step trail_step_at(const json_t *steps, size_t number)
{
    const json_t *step = json_array_get(steps, number);
    return (struct trail_step){
        json_string_value(json_array_get(step, 0)), json_string_value(json_array_get(step, 1)),
        json_string_value(json_array_get(step, json_array_size(step) > 2 ? 2 : 0))};
}

void trail_apply(struct trail *trail, const json_t *steps)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        struct trail_step step = trail_step_at(steps, i);
        if (step.key)
            apply_step(trail, step.key, step.entry);
    }
}

static bool has_other_views_since(const struct edited_entry *entry, const char *key,
                                  uint64_t sequence)
{
    for (enum view view = VIEW_RAW; entry && view < VIEW_COUNT; view++)
        if (view != view_of_path(key) && entry->latest[view] > sequence)
            return true;
    return false;
}

static bool is_latest(const struct trail *trail, const char *key)
{
    const struct edited_file *file = map_find(&trail->files, key);
    return file && file->entry && !has_other_views_since(file->entry, key, file->sequence);
}

bool trail_has(const struct trail *trail, const char *key)
{
    struct path folded = path_fold_case(key);
    return map_find(&trail->files, folded.text) != NULL;
}

bool trail_has_other_views(const struct trail *trail, const char *key, const char *entry)
{
    struct path name = path_fold_case(entry);
    return has_other_views_since(map_find(&trail->entries, name.text), key, 0);
}

bool trail_was_last(const struct trail *trail, const char *key)
{
    struct path folded = path_fold_case(key);
    struct path folder = path_folder(folded.text);
    return is_latest(trail, folded.text) || is_latest(trail, folder.text);
}

/* Whether `entry` was edited through a file that is not below `key`. `keys` may be NULL. */
static bool search(const struct trail *trail, const char *key, const char *entry, json_t *keys)
{
    struct path folded = path_fold_case(key);
    struct path name = path_fold_case(entry);
    const struct edited_entry *wanted = map_find(&trail->entries, name.text);
    bool has_others = false;
    map_foreach (&trail->files, pair) {
        const struct edited_file *file = pair->value;
        bool is_below = path_within(pair->key, folded.text);
        if (!file->entry || (!is_below && file->entry != wanted))
            continue;
        has_others |= !is_below;
        if (keys)
            json_array_append_new(keys, json_string(pair->key));
    }
    return has_others;
}

json_t *trail_keys_of(const struct trail *trail, const char *key)
{
    json_t *keys = json_array();
    search(trail, key, view_of_path(key) == VIEW_RAW ? path_name(key) : "", keys);
    return keys;
}

bool trail_has_others(const struct trail *trail, const char *key, const char *entry)
{
    return search(trail, key, entry, NULL);
}

void trail_destroy(struct trail *trail)
{
    map_destroy(&trail->files);
    map_destroy(&trail->entries);
    *trail = (struct trail){0};
}
