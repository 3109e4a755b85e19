#include "formats/wt/directory.h"

#include "formats/base/limits.h"
#include "formats/content/workload.h"
#include "formats/picture/png.h"
#include "formats/text/names.h"
#include "formats/wt/kind.h"
#include "formats/wt/package_records.h"
#include "formats/wt/still.h"

#include <strings.h>

#define FNV_PRIME UINT64_C(1099511628211)

/* Case is compared after decoding, because a Big5 character's second byte can be a letter. */
static bool same_name(struct codepage *codepage, const char *a, const char *b)
{
    if (strcasecmp(a, b) != 0)
        return false;
    struct buffer shown_a = {0};
    struct buffer shown_b = {0};
    name_show(codepage, a, &shown_a);
    name_show(codepage, b, &shown_b);
    bool same = strcasecmp(buffer_text(&shown_a), buffer_text(&shown_b)) == 0;
    buffer_destroy(&shown_a);
    buffer_destroy(&shown_b);
    return same;
}

/* Chains of the entries whose names hash alike, each by one more than its index. */
struct name_chains {
    uint32_t *first;
    uint32_t *next;
};

static uint32_t chain_of(const struct archive *archive, const char *name)
{
    uint64_t hash = (uintptr_t)archive;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)(*name | ('a' - 'A'))) * FNV_PRIME;
    return (uint32_t)((hash >> 16) % (archive->entry_count + 1U));
}

static int chain_names(const struct archive *archive, struct arena *arena, const void **out,
                       struct error *error)
{
    struct name_chains chains = {arena_alloc(arena, archive->entry_count + 1U, sizeof(uint32_t)),
                                 arena_alloc(arena, archive->entry_count + 1U, sizeof(uint32_t))};
    if (!chains.first || !chains.next || !(*out = arena_copy(arena, &chains, sizeof chains)))
        return fail_memory(error);
    for (uint32_t number = archive->entry_count; number > 0; number--) {
        uint32_t *first = &chains.first[chain_of(archive, archive->entries[number - 1]->name)];
        chains.next[number] = *first;
        *first = number;
    }
    return 0;
}

static int check_name(const struct archive *archive, struct codepage *codepage,
                      const struct entry *entry, struct edit *edit, struct error *error)
{
    size_t size = strlen(entry->name);
    if (size == 0)
        return fail(error, ENOTSUP, "an entry needs a name");
    if (size > WT_NAME_BYTES)
        return fail(error, ENAMETOOLONG, "the name takes %zu bytes, but a package has room for %d",
                    size, WT_NAME_BYTES);
    const void *derived = NULL;
    int status = archive_derived(archive, chain_names, &derived, error);
    if (status)
        return status;
    const struct name_chains *chains = derived;
    for (uint32_t number = chains->first[chain_of(archive, entry->name)]; number > 0;
         number = chains->next[number]) {
        const struct entry *other = archive->entries[number - 1];
        if (other->id != entry->id && same_name(codepage, other->name, entry->name))
            return fail(error, EEXIST, "entry %u has that name already, if case is ignored",
                        other->id);
    }
    if (size == WT_NAME_BYTES)
        edit_note(edit, "the name fills all %d bytes of its field, which the game may not expect",
                  WT_NAME_BYTES);
    return 0;
}

/* Gives `entry` the first `length` bytes of `shown` as its name, kept in the edit's arena. */
static int set_name(const struct archive *archive, struct entry *entry, const char *shown,
                    size_t length, struct edit *edit, struct error *error)
{
    const char *wanted = arena_copy(&edit->arena, shown, length);
    if (!wanted)
        return fail_memory(error);
    struct codepage *codepage = NULL;
    int status = codepage_open_for(archive, WT_CODEPAGE, &codepage, error);
    if (status)
        return status;
    struct buffer stored = {0};
    status = name_store(codepage, wanted, &stored, error);
    if (!status) {
        entry->name = arena_strdup(&edit->arena, buffer_text(&stored));
        status =
            entry->name ? check_name(archive, codepage, entry, edit, error) : fail_memory(error);
    }
    buffer_destroy(&stored);
    codepage_close(codepage);
    return status;
}

static int put_new_still(const struct archive *archive, const struct entry *entry, bool masked,
                         struct edit *edit, struct error *error)
{
    struct picture saved = {0};
    struct buffer file = {0};
    bool has_turn = workload_take_turn(entry->data);
    int status = png_decode_data(entry->data, &saved, error);
    if (!status)
        status = wt_still_create(&saved, masked, wt_mask_is_inverted(archive), &file, edit, error);
    if (!status)
        status = edit_put_bytes(edit, entry, buffer_bytes(&file), error);
    buffer_destroy(&file);
    picture_destroy(&saved);
    workload_end_turn(has_turn);
    return status;
}

/* The listing's names in reverse: NAME.pcx.png stands for a PCX, NAME.ANY.png for an AMP, and
 * NAME.jpg and the like for themselves. */
static int create_view(const struct archive *archive, const struct new_file *file,
                       struct entry *entry, struct edit *edit, struct error *error)
{
    const struct wt_kind *kind = wt_kind_by_name(file->name);
    if (!kind || kind->view != file->view)
        return fail(error, ENOTSUP,
                    "a package takes new pictures in images/, WAV files in audio/ and anything "
                    "else in raw/");
    size_t stem_length = strlen(file->name) - strlen(kind->extension);
    bool converts = kind == &wt_kind_png && memchr(file->name, '.', stem_length);
    int status = set_name(archive, entry, file->name, converts ? stem_length : strlen(file->name),
                          edit, error);
    if (status)
        return status;
    if (converts)
        return put_new_still(archive, entry, !name_has_extension(entry->name, ".pcx"), edit, error);
    status = wt_kind_require(kind, file->content, error);
    return status ? status : edit_put(edit, entry, error);
}

int wt_create(const struct archive *archive, const struct new_file *file, struct edit *edit,
              struct error *error)
{
    if (archive->entry_count >= LIMIT_ENTRIES)
        return fail(error, EFBIG, "the package is at the limit of %u entries", LIMIT_ENTRIES);

    /* A removed record's id would bring its source path and its place back. */
    const struct wt_package *package = archive->container;
    struct entry entry = {
        .id = (uint32_t)max_u64(archive_next_id(archive), package->record_count),
        .data = file->content,
    };
    if (file->view != VIEW_RAW)
        return create_view(archive, file, &entry, edit, error);
    int status = set_name(archive, &entry, file->name, strlen(file->name), edit, error);
    return status ? status : edit_put(edit, &entry, error);
}

int wt_remove(const struct archive *archive, const struct item *item, struct edit *edit,
              struct error *error)
{
    return edit_remove(edit, item_entry(archive, item), error);
}

/* What the listing put after the entry's name to name this file. */
static int added_extension(const struct entry *entry, const struct item *item, const char *name,
                           const char **out, struct error *error)
{
    *out = "";
    if (item->view == VIEW_RAW || item->frame_count)
        return 0;
    if (!name_has_extension(name, item->extension))
        return fail(error, ENOTSUP, "the name must still end in %s", item->extension);
    if (item->type->draw || !name_has_extension(entry->name, item->extension))
        *out = item->extension;
    return 0;
}

int wt_rename(const struct archive *archive, const struct item *item, const char *name,
              struct edit *edit, struct error *error)
{
    struct entry entry = *item_entry(archive, item);
    const char *extension = NULL;
    int status = added_extension(&entry, item, name, &extension, error);
    if (!status)
        status = set_name(archive, &entry, name, strlen(name) - strlen(extension), edit, error);
    return status ? status : edit_put(edit, &entry, error);
}
