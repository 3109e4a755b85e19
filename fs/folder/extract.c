#include "fs/folder/extract.h"

#include "formats/base/array.h"
#include "formats/core/keys.h"
#include "fs/folder/earlier.h"
#include "fs/system/disk.h"
#include "fs/tree/text_page.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define OPEN_FOLDERS_MAX 64

struct written {
    const char *path;
    struct manifest_line line;
};

/* One thread's way down to the folder that it last wrote in, and what it has written. */
struct writer {
    struct path path;
    int folders[OPEN_FOLDERS_MAX];
    size_t depth;
    struct arena arena;
    struct buffer key;
    ARRAY_OF(struct written) written;
};

struct extraction {
    struct game *game;
    int root;
    const char *root_name;
    struct manifest *manifest;
    struct earlier earlier;
    bool resumes;
    struct writer writers[WALK_THREADS_MAX];
};

static void leave_folder(struct writer *writer)
{
    char *slash = strrchr(writer->path.text, '/');
    *(slash ? slash : writer->path.text) = '\0';
    close(writer->folders[--writer->depth]);
}

static int enter_folder(struct writer *writer, int parent, const char *rest, struct error *error)
{
    size_t used = strlen(writer->path.text);
    size_t length = strcspn(rest, "/");
    if (writer->depth == OPEN_FOLDERS_MAX || used + length + 2 > sizeof writer->path.text)
        return fail(error, ENAMETOOLONG, "the path is too deep");
    char *name = writer->path.text + used + (used > 0);
    memcpy(name, rest, length);
    name[length] = '\0';

    int folder = disk_enter_folder(parent, name, error);
    if (folder < 0) {
        writer->path.text[used] = '\0';
        return folder;
    }
    if (used > 0)
        writer->path.text[used] = '/';
    writer->folders[writer->depth++] = folder;
    return 0;
}

/* The descriptor of the folder that `path` is in, or a negative errno. */
static int reach_folder(struct writer *writer, int root, const char *path, struct error *error)
{
    while (writer->depth > 0 && !path_within(path, writer->path.text))
        leave_folder(writer);
    for (;;) {
        int folder = writer->depth > 0 ? writer->folders[writer->depth - 1] : root;
        const char *rest = path_within(path, writer->path.text);
        if (!strchr(rest, '/'))
            return folder;
        int status = enter_folder(writer, folder, rest, error);
        if (status != 0)
            return status;
    }
}

enum existing {
    ALREADY_RIGHT,
    OURS_TO_REPLACE,
    THE_USERS
};

/* The regular file that is there already, or NULL. Release it with store_put(). */
static struct store *open_existing(const struct extraction *extraction, int folder,
                                   const char *path, uint64_t *hash)
{
    struct path whole = path_join(extraction->root_name, path);
    struct store *store = NULL;
    struct error ignored;
    if (disk_has_plain_file(folder, path_name(path)) &&
        store_open(extraction->game->stores, whole.text, STORE_WATCHED, &store, &ignored) == 0 &&
        data_hash(store_data(store), hash, &ignored) == 0)
        return store;
    store_put(store);
    return NULL;
}

static enum existing judge_existing(const struct extraction *extraction, int folder,
                                    const char *path, struct data content, uint64_t hash)
{
    uint64_t found = 0;
    struct store *store = open_existing(extraction, folder, path, &found);
    if (!store)
        return THE_USERS;
    struct data existing = store_data(store);
    struct error ignored;
    bool is_cut_copy = false;
    if (extraction->resumes && existing.size < content.size)
        data_compare(existing, data_slice(content, 0, existing.size), &is_cut_copy, &ignored);
    store_put(store);
    if (found == hash)
        return ALREADY_RIGHT;
    return is_cut_copy || earlier_is_base(&extraction->earlier, path, found) ? OURS_TO_REPLACE
                                                                             : THE_USERS;
}

static void drop_if_superseded(struct extraction *extraction, const char *path,
                               const struct manifest_line *line)
{
    struct manifest_line gone = {.mark = MANIFEST_ABSENT,
                                 .packs = (uint32_t)json_array_size(extraction->manifest->packs)};
    struct error ignored;
    uint64_t found = 0;
    int folder = earlier_is_superseded(&extraction->earlier, path, line)
                     ? reach_folder(extraction->writers, extraction->root, path, &ignored)
                     : -1;
    struct store *store = folder >= 0 ? open_existing(extraction, folder, path, &found) : NULL;
    if (folder >= 0 && (!store || (earlier_is_base(&extraction->earlier, path, found) &&
                                   disk_remove(folder, path_name(path)))))
        manifest_set(extraction->manifest, path, gone, &ignored);
    store_put(store);
}

static int note_text(struct writer *writer, const struct walked_file *file,
                     struct manifest_line *line, struct error *error)
{
    struct span text = file->content.size > 0 ? data_span_at(file->content, 0)
                                              : (struct span){.memory = (const uint8_t *)""};
    struct buffer page = {0};
    int status = text_page_of(file->archive, file->node, file->content, &page, error);
    line->text = arena_copy(&writer->arena, text.memory, (size_t)text.size);
    line->codepage = page.size > 0 ? arena_strdup(&writer->arena, buffer_text(&page)) : NULL;
    if (status == 0 && (!line->text || (page.size > 0 && !line->codepage)))
        status = fail_memory(error);
    buffer_destroy(&page);
    return status;
}

static int note_written(const struct extraction *extraction, struct writer *writer,
                        const struct walked_file *file, uint64_t hash, struct error *error)
{
    struct written written = {arena_strdup(&writer->arena, file->path),
                              {.hash = hash,
                               .mark = MANIFEST_PRESENT,
                               .fingerprint = hash,
                               .packs = (uint32_t)json_array_size(extraction->manifest->packs)}};
    bool is_noted = written.path != NULL;
    written.line.is_own_work = earlier_is_own_work(&extraction->earlier, file->path, hash);
    if (file->node && content_is_writable(file->node)) {
        if (file->node->item->type->borrows_palette)
            written.line.fingerprint = content_fingerprint(file->node, file->content);
        int status =
            file->node->item->type->has_pieces ? note_text(writer, file, &written.line, error) : 0;
        if (status != 0)
            return status;
        writer->key.size = 0;
        keys_of(file->archive, file->node, &writer->key);
        if (strcmp(buffer_text(&writer->key), file->path_in_archive) != 0)
            is_noted &=
                !writer->key.failed &&
                (written.line.key = arena_strdup(&writer->arena, buffer_text(&writer->key)));
    }
    return is_noted && array_add(&writer->written, written) ? 0 : fail_memory(error);
}

static int write_file(struct extraction *extraction, struct writer *writer,
                      const struct walked_file *file, struct error *error)
{
    const char *path = file->path;
    struct data content = file->content;
    uint64_t hash = 0;
    const char *name = path_name(path);
    int folder = reach_folder(writer, extraction->root, path, error);
    int status = folder < 0 ? folder : data_hash(content, &hash, error);
    if (status == 0)
        status = disk_save(folder, name, content, false, error);
    if (status == -EEXIST) {
        enum existing verdict = judge_existing(extraction, folder, path, content, hash);
        if (verdict == THE_USERS) {
            problems_add(&extraction->game->problems, SEVERITY_DAMAGE,
                         "%s/%s: left as it is, because it is not what was extracted; remove it to "
                         "get it afresh",
                         extraction->root_name, path);
            return 0;
        }
        /* Not in place: the file may have a second name elsewhere. */
        if (verdict == OURS_TO_REPLACE)
            disk_remove(folder, name);
        status = verdict == ALREADY_RIGHT ? 0 : disk_save(folder, name, content, false, error);
    }
    return status == 0 ? note_written(extraction, writer, file, hash, error) : status;
}

static int visit_file(void *context, unsigned thread, const struct walked_file *file,
                      struct error *error)
{
    struct extraction *extraction = context;
    /* A tree's relicfs.json is its user's, and not a copy of the game's. */
    if (strcmp(file->path, MANIFEST_NAME) == 0 || strcasecmp(file->path, CONFIG_NAME) == 0 ||
        earlier_is_left(&extraction->earlier, file->path))
        return 0;
    int status = write_file(extraction, &extraction->writers[thread], file, error);
    return status == 0 ? 0 : fail_within(error, status, "%s/%s", extraction->root_name, file->path);
}

static int close_writer(struct writer *writer, struct manifest *manifest, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < writer->written.count; i++)
        status =
            manifest_set(manifest, writer->written.at[i].path, writer->written.at[i].line, error);
    while (writer->depth > 0)
        leave_folder(writer);
    free(writer->written.at);
    buffer_destroy(&writer->key);
    arena_destroy(&writer->arena);
    return status;
}

int extract_tree(struct walk walk, int folder, const char *folder_name, struct manifest *manifest,
                 struct error *error)
{
    struct extraction *extraction = calloc(1, sizeof *extraction);
    if (!extraction)
        return fail_memory(error);
    extraction->game = walk.game;
    extraction->root = folder;
    extraction->root_name = folder_name;
    extraction->manifest = manifest;
    extraction->earlier = (struct earlier){walk.game, folder_name, .parts = walk.parts};
    extraction->resumes = manifest->exists && !manifest->finished;
    walk.visit = visit_file;
    walk.context = extraction;

    /* If we are killed, `pack` must not take a half-written file for an edit. */
    manifest->finished = false;
    manifest_record_options(manifest, walk.game->options);
    int status = manifest_save(folder, manifest, error);
    if (status != 0) {
        free(extraction);
        return fail_within(error, status, "%s", folder_name);
    }
    status = earlier_find(&extraction->earlier, manifest, error);
    if (status == 0)
        status = walk_run(&walk, error);
    if (status == 0)
        map_foreach (&extraction->earlier.bases.lines, pair)
            drop_if_superseded(extraction, pair->key, pair->value);
    earlier_destroy(&extraction->earlier);

    struct error later;
    int noted = 0;
    for (size_t i = 0; i < WALK_THREADS_MAX; i++)
        noted |= close_writer(&extraction->writers[i], manifest, &later);
    manifest->finished = status == 0;
    if (noted == 0)
        noted = manifest_save(folder, manifest, &later);
    free(extraction);
    if (status == 0 && noted != 0)
        status = fail(error, EIO, "%s: %s", folder_name, later.message);
    return status;
}
