#include "fs/change/room.h"

#include "fs/change/apply.h"
#include "fs/change/remarks.h"
#include "fs/limits/compact.h"
#include "fs/limits/limits.h"

static int add_editor(struct scales *scales, struct editor *editor, struct error *error)
{
    const struct archive *staged = editor_archive(editor);
    const struct archive *version = NULL;
    size_t number = editor_extras(editor)->version;
    scales->writes_copy = !editor_state(editor)->durable;
    if (!staged || !staged->format->list_demands || !editor_is_edited(editor))
        return 0;
    int status = number == NO_VERSION
                     ? 0
                     : editor_open_version(editor, number, &scales->arena, &version, error);
    if (status == 0)
        status = scales_add(scales, editor_volume(editor), version ? version : staged,
                            version ? ROLE_RETURNED : ROLE_CHANGED, error);
    archive_put(version);
    return status;
}

static int move_room(struct editor *editor, struct edit *edit, struct error *error)
{
    editor_extras(editor)->moves_room = true;
    return changes_apply_entries(editor, edit, error);
}

/* Nothing notes which entries have lent room: they are the original's, re-encoded. */
static int find_lent(const struct archive *archive, const struct archive *original,
                     struct edit *back, struct error *error)
{
    int status = 0;
    for (uint32_t i = 0; status == 0 && i < original->entry_count; i++) {
        const struct entry *was = original->entries[i];
        const struct entry *entry = archive_find(archive, was->id);
        struct edit compact = {0};
        struct buffer bytes = {0};
        bool is_lent = false;
        if (entry && entry->data.size < was->data.size)
            status = compact_entries(original, i, 1, &compact, error);
        if (status == 0 && compact.change_count > 0)
            status = data_compare(compact.changes->entry.data, entry->data, &is_lent, error);
        if (status == 0 && is_lent && (status = data_load(was->data, &bytes, error)) == 0)
            status = edit_put_bytes(back, entry, buffer_bytes(&bytes), error);
        buffer_destroy(&bytes);
        edit_destroy(&compact);
    }
    return status;
}

/* An archive that was not named is touched only if it has lent room before. One that cannot be
 * edited now keeps what it has. */
static int give_back(struct editing *editing, struct party *party, struct error *error)
{
    const struct archive *original =
        party->role != ROLE_RETURNED && state_exists_for(party->volume->real_path)
            ? party_original(party)
            : NULL;
    struct editor *editor = NULL;
    struct edit back = {0};
    int status = original ? find_lent(party->at[MOMENT_NEXT].archive, original, &back, error) : 0;
    if (status == 0 && back.change_count > 0 &&
        editing_open(editing, party->volume, &editor, error) == 0 &&
        (status = move_room(editor, &back, error)) == 0) {
        party_replace(party, editor_archive(editor));
        party->may_lend = true;
        party->role = party->role == ROLE_SHARER ? ROLE_REPAID : party->role;
    }
    edit_destroy(&back);
    return status;
}

/* An archive that is reverted, and whose room another needs, is its original with that room made.
 */
static int stage_original(struct editor *editor, struct error *error)
{
    const struct archive *original = NULL;
    const struct trail *trail = NULL;
    int status = editor_original(editor, &original, error);
    if (status == 0)
        status = editor_trail(editor, &trail, error);
    if (status != 0)
        return status;
    json_t *keys = trail_keys_of(trail, "");
    for (size_t i = 0; i < json_array_size(keys); i++)
        editor_stage_step(editor, json_string_value(json_array_get(keys, i)), NULL, NULL);
    json_decref(keys);
    editor_extras(editor)->version = NO_VERSION;
    editor_stage_archive(editor, original);
    return 0;
}

static int stage_room(struct editing *editing, struct party *party, struct error *error)
{
    struct editor *editor = NULL;
    int status = editing_open(editing, party->volume, &editor, error);
    if (status == 0 && party->role == ROLE_RETURNED)
        status = stage_original(editor, error);
    if (status == 0)
        status = move_room(editor, &party->room, error);
    return status == 0 ? 0
                       : fail_within(error, status, "cannot make room in %s", party->volume->label);
}

static int stage_all_room(struct editing *editing, const struct scales *scales, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < scales->parties.count; i++)
        if (scales->parties.at[i]->room.change_count > 0)
            status = stage_room(editing, scales->parties.at[i], error);
    return status;
}

static int weigh(struct scales *scales, struct editors editors, enum author by, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < editors.count; i++)
        status = add_editor(scales, editors.at[i], error);
    if (status == 0)
        status = scales_add_sharers(scales, error);
    for (size_t i = 0; status == 0 && i < scales->parties.count; i++) {
        struct party *party = scales->parties.at[i];
        if (party->role == ROLE_RETURNED)
            party->may_lend = by == BY_REVERT;
        if (by == BY_REVERT || by == BY_UNDO)
            status = give_back(editors.editing, party, error);
        /* It may have lent to yet other archives. */
        if (status == 0 && party->role == ROLE_REPAID)
            status = scales_add_sharers(scales, error);
    }
    return status == 0 ? scales_weigh(scales, error) : status;
}

int room_make(struct editors editors, enum author by, struct error *error)
{
    struct scales scales = {.makes_room = true};
    int status = weigh(&scales, editors, by, error);
    bool can_tell = status == 0 && by == BY_MOUNT;
    for (size_t i = 0; status == 0 && i < scales.excesses.count; i++)
        if (scales.excesses.at[i].verdict == VERDICT_REFUSED)
            status = fail(error, EFBIG, "%s; revert those first, or use `-o limits=off`",
                          scales.excesses.at[i].message);
    if (status == 0)
        status = stage_all_room(editors.editing, &scales, error);
    for (size_t i = 0; i < editors.count; i++) {
        const struct party *party = scales_party(&scales, editor_volume(editors.at[i]));
        const struct archive *archive = editor_archive(editors.at[i]);
        editor_extras(editors.at[i])->lacks_room =
            status != 0 &&
            (can_tell ? party && party->is_short : archive && archive->format->list_demands);
    }
    scales_destroy(&scales);
    return status;
}

int room_renew(struct editors editors, struct error *error)
{
    struct scales scales = {.makes_room = true, .renews_room = true};
    int status = 0;
    for (size_t i = 0; status == 0 && i < editors.count; i++)
        if (editor_archive(editors.at[i]))
            status = scales_add(&scales, editor_volume(editors.at[i]),
                                editor_archive(editors.at[i]), ROLE_CHANGED, error);
    if (status == 0)
        status = scales_add_sharers(&scales, error);
    if (status == 0)
        status = scales_weigh(&scales, error);
    if (status == 0)
        status = stage_all_room(editors.editing, &scales, error);
    for (size_t i = 0; status == 0 && i < scales.excesses.count; i++)
        if (scales.excesses.at[i].verdict == VERDICT_ROOM)
            problems_add(&editing_game(editors.editing)->problems, SEVERITY_WARNING, "%s",
                         scales.excesses.at[i].message);
    scales_destroy(&scales);
    return status;
}

/* The index of the edited entry that has grown most under the limit, or UINT32_MAX. */
static uint32_t find_largest_edit(const struct editor *editor, const struct excess *excess)
{
    const struct archive *archive = editor_archive(editor);
    uint32_t end =
        excess->entry_count ? excess->first_entry + excess->entry_count : archive->entry_count;
    uint32_t largest = UINT32_MAX;
    int64_t most = INT64_MIN;
    for (uint32_t i = excess->first_entry; i < end; i++) {
        const struct entry *entry = archive->entries[i];
        const struct entry *was = archive_find(editor_on_disk(editor), entry->id);
        int64_t growth = was ? (int64_t)(entry->data.size - was->data.size) : INT64_MIN;
        bool is_same = true;
        struct error ignored;
        if (growth > most && was->stamp != entry->stamp &&
            data_compare(entry->data, was->data, &is_same, &ignored) == 0 && !is_same) {
            largest = i;
            most = growth;
        }
    }
    return largest;
}

static bool set_aside(const struct excess *excess, struct buffer *refusals)
{
    struct editor *editor = excess->party->volume->editor;
    const struct archive *archive = editor_archive(editor);
    uint32_t index = find_largest_edit(editor, excess);
    const struct catalog_node *raw = NULL;
    struct error ignored;
    if (index == UINT32_MAX || catalog_view(archive, VIEW_RAW, &raw, &ignored) != 0)
        return false;
    const struct entry *entry = archive->entries[index];
    struct path path = path_of_node(catalog_raw_file(archive, &(struct item){.entry = index}));
    struct edit back = {0};
    struct error reason;
    error_format(&reason, "%s; " LIMITS_CURE, excess->message);
    bool is_done =
        remark_refused(editor, path.text, entry->data, &reason) &&
        edit_put(&back, archive_find(editor_on_disk(editor), entry->id), &ignored) == 0 &&
        changes_apply_entries(editor, &back, &ignored) == 0;
    if (is_done)
        buffer_printf(refusals, "%s: %s: refused: %s\n", editor_label(editor), path.text,
                      reason.message);
    edit_destroy(&back);
    return is_done;
}

bool room_set_aside(struct editors editors, struct buffer *refusals)
{
    struct scales scales = {0};
    struct error ignored; /* room_make() has met it too */
    bool is_done = false;
    if (weigh(&scales, editors, BY_MOUNT, &ignored) == 0)
        for (size_t i = 0; !is_done && i < scales.excesses.count; i++)
            is_done = scales.excesses.at[i].verdict == VERDICT_REFUSED &&
                      set_aside(&scales.excesses.at[i], refusals);
    scales_destroy(&scales);
    return is_done;
}
