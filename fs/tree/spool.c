#include "fs/tree/spool.h"

#include <stdlib.h>
#include <unistd.h>

struct spool *spool_adopt(const char *path, bool kept)
{
    size_t path_size = strlen(path) + 1;
    struct spool *spool = malloc(sizeof *spool + path_size);
    if (spool) {
        atomic_init(&spool->references, 1);
        atomic_init(&spool->kept, kept);
        memcpy(spool->path, path, path_size);
    }
    return spool;
}

struct spool *spool_get(struct spool *spool)
{
    if (spool)
        spool->references++;
    return spool;
}

void spool_put(struct spool *spool)
{
    if (!spool || --spool->references > 0)
        return;
    if (!spool->kept)
        unlink(spool->path);
    free(spool);
}

int spool_open(const struct spool *spool, struct store_pool *stores, struct store **out,
               struct error *error)
{
    /* A kept file stays where it is, so it can share descriptors with the thousands of others that
     * `pack` may be given. */
    if (spool->kept)
        return store_open(stores, spool->path, STORE_WATCHED, out, error);
    return store_open_moving(stores, spool->path, spool->path, STORE_OWN, out, error);
}
