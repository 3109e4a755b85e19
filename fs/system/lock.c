#include "fs/system/lock.h"

#include "formats/base/data.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* `fusermount3 -u` returns while the daemon is still committing, so a script's next command may
 * come a moment early. */
#define ATTEMPTS 100
#define PAUSE_NANOSECONDS 10000000

struct held {
    bool is_open;
    int descriptor;
};

/* A folder takes only shared locks. Taking one and then looking for anybody else's is exclusive
 * all the same: of two writers, the later always sees the earlier. */
static int try_lock(int descriptor, struct flock range)
{
    struct flock other = range;
    other.l_type = F_WRLCK;
    range.l_type = F_RDLCK;
    if (fcntl(descriptor, F_OFD_SETLK, &range) != 0 || fcntl(descriptor, F_OFD_GETLK, &other) != 0)
        return -errno;
    if (other.l_type == F_UNLCK)
        return 0;
    range.l_type = F_UNLCK;
    fcntl(descriptor, F_OFD_SETLK, &range);
    return -EBUSY;
}

int locks_take(struct locks *locks, const char *folder, const char *name, struct error *error)
{
    struct held *held = map_claim(&locks->descriptors, folder, sizeof *held);
    if (!held)
        return fail_memory(error);
    if (!held->is_open && (held->descriptor = open(folder, O_RDONLY | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot open %s", folder);
    held->is_open = true;

    struct flock range = {.l_whence = SEEK_SET};
    if (name) {
        range.l_start = (off_t)(bytes_hash(bytes_of_text(name)) >> 2);
        range.l_len = 1;
    }
    int status = try_lock(held->descriptor, range);
    for (int attempt = 1; status == -EBUSY && !locks->never_waits && attempt < ATTEMPTS;
         attempt++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        status = try_lock(held->descriptor, range);
    }
    if (status == -EBUSY)
        return fail(error, EBUSY,
                    "another relicfs is writing to it; unmount that one or wait for it to finish");
    errno = -status;
    return status == 0 ? 0 : fail_errno(error, "cannot lock %s", folder);
}

void locks_release(struct locks *locks)
{
    map_foreach (&locks->descriptors, pair) {
        const struct held *held = pair->value;
        if (held->is_open)
            close(held->descriptor);
    }
    map_destroy(&locks->descriptors);
}
