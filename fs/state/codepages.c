#include "fs/state/codepages.h"

#include "formats/base/limits.h"
#include "fs/state/record.h"
#include "fs/system/disk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define CODEPAGES_NAME "codepages"
#define CODEPAGES_VERSION 2

void codepages_init(struct codepages *codepages)
{
    *codepages = (struct codepages){0};
    pthread_mutex_init(&codepages->mutex, NULL);
}

void codepages_destroy(struct codepages *codepages)
{
    map_destroy(&codepages->by_hash);
    map_destroy(&codepages->names);
    pthread_mutex_destroy(&codepages->mutex);
}

static int add(struct codepages *codepages, const char *hash, const char *name, bool is_news,
               struct error *error)
{
    pthread_mutex_lock(&codepages->mutex);
    char *kept = map_claim(&codepages->names, name, strlen(name) + 1);
    const char **slot = kept ? map_claim(&codepages->by_hash, hash, sizeof *slot) : NULL;
    if (kept && *kept != *name)
        memcpy(kept, name, strlen(name) + 1);
    if (slot && *slot != kept) {
        *slot = kept;
        codepages->has_news |= is_news;
    }
    pthread_mutex_unlock(&codepages->mutex);
    return slot ? 0 : fail_memory(error);
}

static int add_all(struct codepages *codepages, const json_t *root, struct error *error)
{
    json_t *pages = json_object_get(root, "codepages");
    const char *name = NULL;
    json_t *hashes = NULL;
    int status = 0;
    if (json_integer_value(json_object_get(root, "version")) != CODEPAGES_VERSION ||
        !json_is_object(pages))
        return fail(error, EBADMSG, "it is damaged, or of a later relicfs");
    json_object_foreach (pages, name, hashes)
        for (size_t i = 0; status == 0 && i < json_array_size(hashes); i++)
            if (json_is_string(json_array_get(hashes, i)))
                status = add(codepages, json_string_value(json_array_get(hashes, i)), name, false,
                             error);
    return status;
}

int codepages_load(struct codepages *codepages, const char *folder, struct error *error)
{
    struct path path = path_join(folder, CODEPAGES_NAME);
    struct buffer file = {0};
    int status = disk_load(AT_FDCWD, path.text, LIMIT_DECODED_BYTES, &file, error);
    json_t *root = status == 0 ? json_loads(buffer_text(&file), 0, NULL) : NULL;
    if (status == 0)
        status = add_all(codepages, root, error);
    json_decref(root);
    buffer_destroy(&file);
    return status == 0 || status == -ENOENT || status == -ENOTDIR
               ? 0
               : fail_within(error, status, "%s", path.text);
}

static int hash_text(struct data entry, struct path *out, struct error *error)
{
    uint64_t hash = 0;
    int status = data_hash(entry, &hash, error);
    *out = path_printf("%016" PRIx64, hash);
    return status;
}

static bool is_empty(struct codepages *codepages)
{
    pthread_mutex_lock(&codepages->mutex);
    bool is_so = !codepages->by_hash.first;
    pthread_mutex_unlock(&codepages->mutex);
    return is_so;
}

const char *codepages_find(struct codepages *codepages, struct data entry)
{
    struct path hash;
    struct error ignored;
    if (is_empty(codepages) || hash_text(entry, &hash, &ignored) != 0)
        return NULL;
    pthread_mutex_lock(&codepages->mutex);
    const char **slot = map_find(&codepages->by_hash, hash.text);
    const char *name = slot ? *slot : NULL;
    pthread_mutex_unlock(&codepages->mutex);
    return name;
}

int codepages_note(struct codepages *codepages, struct data entry, const char *name,
                   struct error *error)
{
    struct path hash;
    int status = hash_text(entry, &hash, error);
    return status == 0 ? add(codepages, hash.text, name, true, error) : status;
}

static int save(struct codepages *codepages, struct state *state, struct error *error)
{
    json_t *pages = json_object();
    bool is_listed = true;
    pthread_mutex_lock(&codepages->mutex);
    map_foreach (&codepages->by_hash, pair)
        is_listed &= json_append_to(pages, *(const char **)pair->value, json_string(pair->key));
    pthread_mutex_unlock(&codepages->mutex);
    json_t *root = json_pack("{si so}", "version", CODEPAGES_VERSION, "codepages", pages);
    char *text = root && is_listed ? json_dumps(root, 0) : NULL;
    struct path path = state_path(state, CODEPAGES_NAME);
    struct path temporary = state_path(state, CODEPAGES_NAME ".tmp");
    struct span span;
    int status = text ? state_prepare(state, error) : fail_memory(error);
    if (status == 0)
        status = disk_replace(AT_FDCWD, path.text, temporary.text,
                              data_of_bytes(&span, bytes_of_text(text)), state->durable, error);
    if (status == 0)
        disk_give_to_folder(path.text);
    if (status == 0 && state->durable)
        status = disk_sync(state->folder, error);
    free(text);
    json_decref(root);
    return status == 0 ? 0 : fail_within(error, -EIO, "%s", path.text);
}

/* Only the archive's editor changes `has_news`. */
int codepages_keep(struct codepages *codepages, struct state *state, struct error *error)
{
    int status = codepages->has_news ? save(codepages, state, error) : 0;
    codepages->has_news &= status != 0;
    return status;
}

int codepages_copy(struct codepages *codepages, const char *path, struct error *error)
{
    struct path folder = state_folder_of(path);
    struct state state = {0};
    if (is_empty(codepages))
        return 0;
    int status = state_open(&state, folder.text, true, error);
    if (status == 0)
        status = save(codepages, &state, error);
    state_close(&state);
    return status;
}
