#include "tests/fuzz/site.h"

#include "fs/change/apply.h"
#include "fs/change/commit.h"
#include "fs/change/revert.h"
#include "fs/change/versions.h"
#include "fs/folder/extract.h"
#include "fs/folder/pack.h"
#include "fs/system/disk.h"
#include "fs/tree/list.h"
#include "fs/tree/open.h"
#include "tests/fixtures/fixtures.h"
#include "tests/fuzz/records.h"

#include <fcntl.h>
#include <unistd.h>

#define EXTRACTED "extracted"
#define CACHE_BYTES ((size_t)1 << 20)
#define LISTED_MAX 64
#define TREE_FILES 4
#define ORDERS_PER_SESSION 2

struct tree {
    struct manifest manifest;
    size_t count;
    const char *paths[TREE_FILES];
    struct buffer contents[TREE_FILES];
};

struct session {
    const struct site *site;
    struct game *game;
    struct editing *editing;
    struct source *source;
    struct editor *editor;
    struct messages messages;
};

static const struct options no_options;

/* No input outlives a power cut, and waiting for the disk would take most of the time. */
int fsync(int fd)
{
    (void)fd;
    return 0;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

void site_save_buffer(const char *folder, const char *name, struct buffer content)
{
    struct path path = path_join(folder, name);
    struct path parent = path_folder(path.text);
    struct error error;
    EXPECT(disk_make_folders(parent.text, &error) == 0, "%s", error.message);
    fixture_save(folder, name, &content);
    utimensat(AT_FDCWD, path.text, (struct timespec[]){{1, 0}, {1, 0}}, 0);
}

void site_save(const char *folder, const char *name, struct bytes content)
{
    struct buffer copy = {0};
    buffer_add(&copy, content.at, content.size);
    site_save_buffer(folder, name, copy);
}

struct buffer site_edited(struct bytes content)
{
    struct buffer copy = {0};
    buffer_add(&copy, content.at, content.size);
    /* Not the last, which ends a text's line. */
    if (copy.size > 2)
        copy.at[copy.size - 3] ^= 1;
    return copy;
}

uint64_t site_hash(const char *path)
{
    struct buffer file = {0};
    struct error error;
    EXPECT(disk_load(AT_FDCWD, path, LIMIT_DECODED_BYTES, &file, &error) == 0, "%s: %s", path,
           error.message);
    uint64_t hash = bytes_hash(buffer_bytes(&file));
    buffer_destroy(&file);
    return hash;
}

static void extract(const struct fixture *fixture, struct manifest *manifest)
{
    struct game_settings settings = {.options = &no_options, .cache_bytes = CACHE_BYTES};
    struct walk walk = {.parts = 1U << VIEW_RAW | 1U << VIEW_TEXT | 1U << VIEW_IMAGES};
    struct path archive = path_join(EXTRACTED, fixture->name);
    struct error error;
    disk_remove_tree(EXTRACTED);
    site_save(EXTRACTED, fixture->name, fixture->file);
    int folder = disk_open_folder(EXTRACTED, &error);
    EXPECT(game_open(archive.text, &settings, &walk.game, &error) == 0 &&
               extract_tree(walk, folder, EXTRACTED, manifest, &error) == 0,
           "%s", error.message);
    close(folder);
    game_close(walk.game);
}

/* The first raw file and the last, a text and a picture, as far as there are any. */
static const struct tree *tree_of(const struct site *site)
{
    static const enum view views[TREE_FILES] = {VIEW_RAW, VIEW_RAW, VIEW_TEXT, VIEW_IMAGES};
    static struct tree trees[FIXTURES_MAX];
    struct tree *tree = &trees[site->choice];
    if (tree->manifest.exists)
        return tree;
    struct manifest whole = {0};
    struct scene scene = {0};
    extract(site->fixture, &whole);
    scene_open_fixture(&scene, (struct setting){.fixture = site->choice});
    for (size_t i = 0; i < TREE_FILES; i++) {
        struct files files = scene_files(&scene, 1U << views[i]);
        const char *path =
            files.count > 0 ? scene_path(&scene, files.nodes[i == 1 ? files.count - 1 : 0]) : "";
        const struct manifest_line *line = map_find(&whole.lines, path);
        if (!line || map_find(&tree->manifest.lines, path))
            continue;
        struct path file = path_join(EXTRACTED, path);
        manifest_set(&tree->manifest, path, *line, &scene.error);
        disk_load(AT_FDCWD, file.text, MEBIBYTE, &tree->contents[tree->count], &scene.error);
        tree->paths[tree->count++] = arena_strdup(&tree->manifest.arena, path);
    }
    tree->manifest.exists = tree->manifest.finished = true;
    scene_close(&scene);
    manifest_destroy(&whole);
    return tree;
}

struct site site_make(uint8_t fixture)
{
    struct site site = {.choice = (uint8_t)(fixture % scene_fixture_count()),
                        .fixture = scene_fixture(fixture)};
    /* An empty archive has nothing to edit, so the next stands in for it. */
    if (tree_of(&site)->count == 0)
        return site_make((uint8_t)(site.choice + 1));
    site.archive = path_join(SITE_GAME, site.fixture->name);
    site.state = state_folder_of(site.archive.text);
    disk_remove_tree(SITE);
    site_save(SITE_GAME, site.fixture->name, site.fixture->file);
    return site;
}

const struct manifest *site_manifest(const struct site *site)
{
    return &tree_of(site)->manifest;
}

static void write_tree(const struct site *site, unsigned touches)
{
    const struct tree *tree = tree_of(site);
    struct path folder = path_join(SITE_TREE, site->is_folder ? site->fixture->name : "");
    disk_remove_tree(SITE_TREE);
    mkdir(SITE_TREE, 0777);
    for (size_t i = 0; i < tree->count; i++, touches >>= 2) {
        struct bytes content = buffer_bytes(&tree->contents[i]);
        struct path parent = path_folder(tree->paths[i]);
        struct path renamed = path_printf("%s/N%s", parent.text, path_name(tree->paths[i]) + 1);
        enum touch touch = touches & 3;
        if (touch == TOUCH_EDIT)
            site_save_buffer(folder.text, tree->paths[i], site_edited(content));
        else if (touch != TOUCH_REMOVE)
            site_save(folder.text, touch == TOUCH_RENAME ? renamed.text : tree->paths[i], content);
    }
}

static void pack_tree(struct session *session, unsigned touches, bool is_forced)
{
    const struct site *site = session->site;
    struct manifest own = *site_manifest(site);
    struct path folder;
    struct error error = {0};
    own.packs = json_pack("[s]", RECORDS_PACK_NAME);
    write_tree(site, touches);
    struct pack_folder tree = {realpath(SITE_TREE, folder.text),
                               site->manifest ? site->manifest : &own, NULL};
    struct pack_job pack = {.folder_count = 1, .is_forced = is_forced};
    const struct folder_options *usual = session->game->folder;
    struct folder_options options = {0};
    if (site->config.size > 0) {
        site_save(SITE_TREE, CONFIG_NAME, site->config);
        tree.options = config_load(tree.path, CONFIG_OF_FOLDER, &options.config, &error) == 0
                           ? &options
                           : NULL;
    }
    commit_before_command(editing_editors(session->editing), &session->messages);
    uint64_t before = site_hash(site->archive.text);
    EXPECT(pack_run(&pack, session->editing, &tree, (struct output){0}, &session->messages,
                    &error) == 0 ||
               (*error.message && site_hash(site->archive.text) == before),
           "a failed pack is silent or changes the archive: %s", error.message);
    session->game->folder = usual;
    folder_options_destroy(&options);
    json_decref(own.packs);
}

static void undo(struct session *session, size_t number)
{
    const struct history *history = editor_history(session->editor);
    struct messages *messages = &session->messages;
    if (!versions_clear_way((struct editors){session->editing, &session->editor, 1}, messages))
        return;
    uint64_t before = site_hash(session->site->archive.text);
    size_t wanted = number == NO_VERSION ? history_undoable(history) - 1 : number;
    uint64_t hash = wanted < history->versions.count ? history->versions.at[wanted].hash : before;
    versions_undo(session->editing, session->source, number, messages);
    EXPECT(site_hash(session->site->archive.text) == (messages->complaints.size ? before : hash),
           "an undo gives another file: %s%s", buffer_text(&messages->news),
           buffer_text(&messages->complaints));
}

static void save(struct session *session, size_t choice)
{
    const struct tree *tree = tree_of(session->site);
    const char *path = tree->paths[choice % tree->count];
    struct buffer content = site_edited(buffer_bytes(&tree->contents[choice % tree->count]));
    struct batch batch = {.rehearses = true};
    struct span span;
    struct span copy;
    struct error error;
    struct changed_file file = {.action = FILE_PUT,
                                .frame = NO_FRAME,
                                .has_content = true,
                                .content = {&copy, 1, 0, content.size}};
    struct change change = {
        .editor = session->editor, .key = path, .path = path, .files = &file, .file_count = 1};
    const struct archive *archive = editor_archive(session->editor);
    if (archive && path_depth(path) == 2 && catalog_lookup(archive, path, false) &&
        editor_stage_file(session->editor, path, data_of_bytes(&span, buffer_bytes(&content)),
                          data_of_bytes(&span, buffer_bytes(&content)), &copy, &error) == 0 &&
        batch_add(&batch, change, &error) == 0 && changes_apply(&batch, &error) == 0 &&
        batch.changes.at[0].outcome == OUTCOME_TAKEN)
        editor_accept(session->editor, &error);
    editor_discard(session->editor);
    batch_destroy(&batch);
    buffer_destroy(&content);
}

static bool note_name(void *names, const char *name, const struct file_info *info, size_t next)
{
    (void)info;
    EXPECT(*name && !strchr(name, '/') && strcmp(name, "..") != 0, "%s is no usable name", name);
    buffer_add(names, name, strlen(name) + 1);
    return next < LISTED_MAX;
}

static void browse(struct game *game, struct tree_path where)
{
    struct file_info info;
    struct buffer names = {0};
    if (tree_stat(game, where, true, &info) == 0 && info.is_folder)
        tree_list(game, where, 0, note_name, &names);
    for (size_t at = 0; at < names.size; at += strlen((const char *)names.at + at) + 1) {
        struct path child = path_join(where.path, (const char *)names.at + at);
        browse(game, (struct tree_path){where.source, child.text});
    }
    buffer_destroy(&names);
}

static const char *path_to_revert(const struct site *site, size_t choice)
{
    const struct tree *tree = tree_of(site);
    choice %= tree->count + VIEW_COUNT;
    return choice < tree->count ? tree->paths[choice]
                                : view_name((enum view)(choice - tree->count));
}

static void obey(struct session *session, struct order order)
{
    enum command command = order.command % COMMAND_COUNT;
    json_t *log = NULL;
    struct error error = {0};
    if (command == COMMAND_BROWSE)
        browse(session->game, (struct tree_path){session->source, ""});
    if (command == COMMAND_COMMIT)
        commit_editors(editing_editors(session->editing), &session->messages);
    if (command == COMMAND_LOG)
        EXPECT(versions_log(session->game, session->game->root, &log, &error) == 0 ||
                   *error.message,
               "a failed log is silent");
    if (command == COMMAND_UNDO || command == COMMAND_UNDO_TO)
        undo(session, command == COMMAND_UNDO ? NO_VERSION : order.argument % CHAR_BIT);
    if (command == COMMAND_REVERT || command == COMMAND_REVERT_PATH)
        revert_in_game(session->editing, session->source,
                       command == COMMAND_REVERT ? ""
                                                 : path_to_revert(session->site, order.argument),
                       &session->messages);
    if (command == COMMAND_PACK || command == COMMAND_FORCE_PACK)
        pack_tree(session, order.argument, command == COMMAND_FORCE_PACK);
    if (command == COMMAND_SAVE)
        save(session, order.argument);
    json_decref(log);
    json_decref(messages_finish(&session->messages));
    session->messages = (struct messages){0};
}

static int run_session(const struct site *site, const struct order *orders, size_t count,
                       struct error *error)
{
    struct game_settings settings = {.options = &no_options,
                                     .cache_bytes = CACHE_BYTES,
                                     .writable = true,
                                     .may_be_damaged = true};
    struct session session = {.site = site};
    const char *target = site->is_folder ? SITE_GAME : site->archive.text;
    EXPECT(game_open(target, &settings, &session.game, error) == 0, "%s", error->message);
    struct source *root = session.game->root;
    session.source = site->is_folder ? source_child(root, site->fixture->name, false) : root;
    int status = editing_begin(session.game, (struct editing_settings){.never_waits = true},
                               &session.editing, error);
    if (status == 0)
        status = editing_open(session.editing, game_volume(session.game, session.source),
                              &session.editor, error);
    for (size_t i = 0; status == 0 && i < count; i++)
        obey(&session, orders[i]);
    editing_end(session.editing);
    game_close(session.game);
    return status;
}

int site_run(const struct site *site, const struct order *orders, size_t count, struct error *error)
{
    int status = 0;
    *error->message = '\0';
    for (size_t at = 0; status == 0 && at < count; at += ORDERS_PER_SESSION)
        status = run_session(site, orders + at, min_u64(count - at, ORDERS_PER_SESSION), error);
    EXPECT(status == 0 || *error->message, "editing is refused without a message");
    return status;
}
